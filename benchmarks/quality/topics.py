"""How well topic switches are found, decided turn by turn: python -m benchmarks.quality.topics DATA_DIR

F1 counts exact positions. Pk is the share of windows, half a mean segment wide, whose ends are wrongly put in the same
topic or in different ones; it is averaged over the dialogues.
"""

import json
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import mean

from benchmarks.measure import Row, at_least, at_most, table
from hermes_synapse import TopicTracker

Dialogue = tuple[list[str], set[int]]
SETS = {"DialSeg711": ("topic_dialseg711.jsonl", 0.60, 0.28), "TIAGE": ("topic_tiage.jsonl", 0.45, 0.42)}


def bundled_cases() -> list[Dialogue]:
    blocks = Path(__file__).with_name("topic_cases.txt").read_text("utf-8").split("\n\n")[1:]
    return [
        ([line.removeprefix("> ") for line in lines], {n for n, line in enumerate(lines) if line.startswith("> ")})
        for lines in map(str.splitlines, blocks)
    ]


def score(dialogues: list[Dialogue], scorer: str) -> tuple[float, float]:
    """F1 and Pk."""
    hits = total = 0
    errors = []
    for turns, true in dialogues:
        tracker = TopicTracker(scorer=scorer)
        found = {n for n, turn in enumerate(turns) if tracker.process(turn, time=0).action == "switch_context"}
        hits += len(found & true)
        total += len(found) + len(true)
        width = max(1, round(len(turns) / (len(true) + 1) / 2))
        ours, theirs = (list(accumulate(n in starts for n in range(len(turns)))) for starts in (found, true))
        windows = range(len(turns) - width)
        errors.append(mean((ours[n] == ours[n + width]) != (theirs[n] == theirs[n + width]) for n in windows))
    return 2 * hits / total, mean(errors)


def rows(folder: Path) -> Iterator[Row]:
    for name, (file, least_f1, most_pk) in SETS.items():
        records = map(json.loads, (folder / file).read_text("utf-8").splitlines())
        dialogues = [(record["turns"], set(record["boundaries"])) for record in records]
        (f1, pk), classic = score(dialogues, "cues"), score(dialogues, "jaccard")
        yield at_least(f"{name}, F1", f1, least_f1, "", f"Jaccard {classic[0]:.2f}")
        yield at_most(f"{name}, Pk", pk, most_pk, "", f"Jaccard {classic[1]:.2f}")
    yield Row(
        "Model-labelled requests in four languages, F1 / Pk", "{:.2f} / {:.2f}".format(*score(bundled_cases(), "cues"))
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(table(list(rows(Path(sys.argv[1])))))
