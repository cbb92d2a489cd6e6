"""How often `extract_facts` finds what is durable, and how often it fires on what is not.

python -m benchmarks.quality.extraction [DATA_DIR] [--misses]

The model-labelled cases beside this file are always measured: those that the rules were tuned on and, apart from
them, those held out. DATA_DIR adds public data: `extract_prefeval.jsonl` (PrefEval, Zhao et al. 2025),
`extract_requests.jsonl` (DialSeg711, Xu, Zhao and Zhang 2021) and `extract_locomo.jsonl` (LoCoMo, Maharana et al.
2024), whose lines are `{"text": ..., "durable": true | false}`.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, at_least, at_most, table
from hermes_synapse.memory.extraction import extract_facts

TUNED = Path(__file__).with_name("extraction_cases") / "tuned"
HELD_OUT = TUNED.with_name("held_out")
LANGUAGES = ("en", "zh", "pt", "de")


def cases(language: str, folder: Path = TUNED) -> dict[str, list[str]]:
    """The model-labelled texts of a language, under `durable`, `requests` and `others`."""
    groups: dict[str, list[str]] = {}
    for line in (folder / f"{language}.txt").read_text("utf-8").splitlines():
        if line in ("[durable]", "[requests]", "[others]"):
            group = groups.setdefault(line[1:-1], [])
        elif line and not line.startswith("#"):
            group.append(line.replace("\\n", "\n"))
    return groups


def percent_firing(texts: list[str]) -> float:
    return 100 * sum(bool(extract_facts(text)) for text in texts) / len(texts)


def case_rows(folder: Path = TUNED) -> Iterator[Row]:
    for language in LANGUAGES:
        groups = cases(language, folder)
        yield _found(f"{language}: durable cases found", groups["durable"])
        yield _fired(f"{language}: fires on task requests", groups["requests"])
        yield _fired(f"{language}: fires on other text without facts", groups["others"])


def public_rows(folder: Path) -> Iterator[Row]:
    yield _found("PrefEval: preferences found", _texts(folder, "prefeval", durable=True))
    yield _fired("PrefEval: fires on questions", _texts(folder, "prefeval", durable=False))
    yield _fired("fires on task requests", _texts(folder, "requests", durable=False))
    durable, passing = (_texts(folder, "locomo", durable=label) for label in (True, False))
    right, wrong = (sum(bool(extract_facts(text)) for text in texts) for texts in (durable, passing))
    yield Row("LoCoMo: precision / recall", f"{right / (right + wrong):.2f} / {right / len(durable):.2f}")


def _found(work: str, texts: list[str]) -> Row:
    return at_least(work, percent_firing(texts), 90, "%", f"of {len(texts)}")


def _fired(work: str, texts: list[str]) -> Row:
    return at_most(work, percent_firing(texts), 3, "%", f"of {len(texts)}")


def _texts(folder: Path, name: str, *, durable: bool) -> list[str]:
    lines = (folder / f"extract_{name}.jsonl").read_text("utf-8").split("\n")
    return [record["text"] for record in map(json.loads, filter(None, lines)) if record["durable"] == durable]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA_DIR")
    parser.add_argument("--misses", action="store_true", help="list the tuned cases that come out wrong")
    arguments = parser.parse_args()
    if arguments.data:
        print(f"Public data\n\n{table(list(public_rows(arguments.data)))}\n")
    print(f"Model-labelled, held out: the estimate for new text\n\n{table(list(case_rows(HELD_OUT)))}\n")
    print(f"Model-labelled, tuned on: a guard against regressions\n\n{table(list(case_rows()))}")
    for language in LANGUAGES if arguments.misses else ():
        for group, texts in cases(language).items():
            for text in texts:
                if bool(extract_facts(text)) != (group == "durable"):
                    print(f"{language} {group}: {text!r}")


if __name__ == "__main__":
    main()
