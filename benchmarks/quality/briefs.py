"""How much of a question's evidence a brief holds: python -m benchmarks.quality.briefs DATA_DIR

DATA_DIR holds the `recall_*.jsonl` files of `benchmarks.quality.ranking`. Each conversation becomes a Hermes database,
and each question gets a brief of a tenth of the conversation's tokens. A turn counts only if all of it is in the brief.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Row, at_least, table
from benchmarks.suite.briefs import GROUP, write_database
from hermes_synapse.app.briefs import Briefer
from hermes_synapse.config import Config
from hermes_synapse.text.budget import count_tokens


def one_line(text: str) -> str:
    return " ".join(text.split())


def last_messages(texts: list[str], tokens: int) -> str:
    """The baseline, which pays for neither names nor dates."""
    kept = []
    for text in reversed(texts):
        if (tokens := tokens - count_tokens(text)) < 0:
            break
        kept.append(text)
    return " ".join(kept)


def held(conversation: dict, named: bool, size: Callable[[str], float]) -> Iterator[tuple[float, float]]:
    """For each question, the share of its evidence in the brief and in the last messages of the same size."""
    turns = conversation["turns"]
    texts = {turn["id"]: one_line(turn["text"]) for turn in turns}
    tokens = int(sum(map(size, texts.values())) / 10)
    messages = []
    for turn in turns:
        role = "user" if named or turn["speaker"] == turns[0]["speaker"] else "assistant"
        content = f"[{turn['speaker']}] {turn['text']}" if named else turn["text"]
        messages.append((str(turn["session"]), role, content, datetime.fromisoformat(turn["time"]).timestamp()))
    with tempfile.TemporaryDirectory() as home:
        path = write_database(Path(home, "state.db"), messages, group=named)
        briefer = Briefer(path, tokens=tokens, chat=GROUP if named else None, config=Config(Path(home)))
    baseline = last_messages(list(texts.values()), tokens)
    for question in conversation["questions"]:
        shown = one_line(briefer.brief(question["q"]).text)
        evidence = [texts[turn] for turn in question["evidence"]]
        yield fmean(text in shown for text in evidence), fmean(text in baseline for text in evidence)


def measure(file: Path, named: bool, size: Callable[[str], float]) -> tuple[float, str]:
    with file.open(encoding="utf-8") as lines:
        shares = [share for line in lines for share in held(json.loads(line), named, size)]
    ours, baseline = (100 * fmean(column) for column in zip(*shares, strict=True))
    return ours, f"the last messages hold {baseline:.1f}%"


def rows(folder: Path) -> Iterator[Row]:
    locomo = folder / "recall_locomo.jsonl"
    for named, form in ((False, "as user and assistant"), (True, "as a group with names")):
        share, detail = measure(locomo, named, count_tokens)
        yield at_least(f"LoCoMo {form}, evidence in the brief", share, 85, "%", detail)
        share, detail = measure(locomo, named, lambda text: len(text) / 4)
        yield Row("the same, with the conversation sized at 4 characters a token", f"{share:.4g}% ({detail})")
    share, detail = measure(folder / "recall_zh_memorybank.jsonl", False, count_tokens)
    yield Row("Chinese set, evidence in the brief", f"{share:.4g}% ({detail})")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.briefs", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    measured = list(rows(parser.parse_args().data))
    print(table(measured))
    return int(any(row.met is False for row in measured))


if __name__ == "__main__":
    sys.exit(main())
