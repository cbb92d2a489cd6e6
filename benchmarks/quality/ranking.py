"""Evidence recall of the ranker: python -m benchmarks.quality.ranking DATA_DIR

DATA_DIR holds `recall_*.jsonl`, a conversation a line: `{id, turns: [{id, session, speaker, time, text}], questions:
[{q, evidence: [turn ids], category}]}`. The targets are for LoCoMo (Maharana et al. 2024) and for the Chinese
conversations of MemoryBank (Zhong et al. 2023), whose evidence is model-labelled.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Row, at_least, table
from hermes_synapse.text.ranking import History

TARGETS = {"recall_locomo": 0.82, "recall_zh_memorybank": 0.92}


def recalls(conversation: dict) -> Iterator[tuple[float, float]]:
    """For each question, the share of its evidence among the best 5 turns and among the best 10."""
    turns = conversation["turns"]
    history = History(
        [turn["text"] for turn in turns],
        sessions=[turn["session"] for turn in turns],
        speakers=[turn["speaker"] for turn in turns],
        times=[datetime.fromisoformat(turn["time"]).timestamp() for turn in turns],
    )
    for question in conversation["questions"]:
        found = [turns[hit.row]["id"] for hit in history.rank(question["q"], 10)]
        evidence = set(question["evidence"])
        yield len(evidence & set(found[:5])) / len(evidence), len(evidence & set(found)) / len(evidence)


def rows(folder: Path) -> Iterator[Row]:
    for name, target in TARGETS.items():
        with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
            conversations = [list(recalls(json.loads(line))) for line in lines]
        at_5, at_10 = map(fmean, zip(*(pair for pairs in conversations for pair in pairs), strict=True))
        each = [fmean(pair[1] for pair in pairs) for pairs in conversations]
        detail = f"@5 {at_5:.3f}; by conversation {min(each):.3f} to {max(each):.3f}"
        yield at_least(f"{name}, recall@10", at_10, target, unit="", detail=detail)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.ranking", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    measured = list(rows(parser.parse_args().data))
    print(table(measured))
    return int(not all(row.met for row in measured))


if __name__ == "__main__":
    sys.exit(main())
