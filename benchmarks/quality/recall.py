"""Evidence recall@10 through `Memory.search`: python -m benchmarks.quality.recall DATA_DIR [--embed MODEL]

DATA_DIR holds the `recall_*.jsonl` of `benchmarks.quality.ranking`, and the `topic_*.jsonl` whose turns serve as
unrelated messages: DialSeg711 (Xu, Zhao and Zhang 2021) and TIAGE (Xie et al. 2021).
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Row, at_least, at_most, table
from hermes_synapse import Memory
from hermes_synapse.config import Config

UNRELATED = 100_000
SESSION_LENGTH = 20


def load(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def crowd(pool: Sequence[dict], start: float, end: float) -> list[dict]:
    """Sessions of turns drawn from `pool`, spread over the same time as the conversation that they surround."""
    drawn = random.Random(1).choices(pool, k=UNRELATED)
    return [
        {
            "id": f"unrelated {number}",
            "text": turn["text"],
            "speaker": turn.get("speaker"),
            "session": f"unrelated {number // SESSION_LENGTH}",
            "time": start + (end - start) * number / UNRELATED,
        }
        for number, turn in enumerate(drawn)
    ]


def recall(conversations: list[dict], config: Config, pool: Callable[[dict], Sequence[dict]] | None = None) -> float:
    """The mean share of a question's evidence among its ten hits. All messages are the same peer's."""
    shares = []
    for conversation in conversations:
        turns = [{**turn, "time": datetime.fromisoformat(turn["time"]).timestamp()} for turn in conversation["turns"]]
        others = crowd(pool(conversation), turns[0]["time"], turns[-1]["time"]) if pool else []
        with Memory(None, config=config) as memory:
            # In order of time, as they would have arrived.
            memory.add_messages(sorted(turns + others, key=lambda message: message["time"]) if others else turns)
            for question in conversation["questions"]:
                evidence = set(question["evidence"])
                found = {hit.id for hit in memory.search(question["q"], k=10)}
                shares.append(len(evidence & found) / len(evidence))
    return fmean(shares)


def rows(folder: Path, home: Path, model: str | None) -> Iterator[Row]:
    config = Config(home)
    locomo = load(folder / "recall_locomo.jsonl")
    alone = recall(locomo, config)
    yield at_least("LoCoMo", alone, 0.82, unit="")
    yield at_least("MemoryBank, Chinese", recall(load(folder / "recall_zh_memorybank.jsonl"), config), 0.92, unit="")

    dialogues = [dialogue for path in sorted(folder.glob("topic_*.jsonl")) for dialogue in load(path)]
    small_talk = [{"text": text} for dialogue in dialogues for text in dialogue["turns"]]
    pools = {
        "small talk and task dialogues": lambda _: small_talk,
        "the other conversations": lambda own: [turn for each in locomo if each is not own for turn in each["turns"]],
    }
    for name, pool in pools.items():
        among = recall(locomo, config, pool)
        work = f"LoCoMo among {UNRELATED:,} messages from {name}, loss"
        yield at_most(work, alone - among, 0.05, unit="", detail=f"recall {among:.3f}")
    if model:
        embedding = Config(home, blocks={"embed": {"enabled": True, "model": model}})
        yield at_least(f"LoCoMo with {model}", recall(locomo, embedding), 0.85, unit="")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.recall", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--embed", metavar="MODEL", help="also measure with this ONNX sentence model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        measured = list(rows(arguments.data, Path(home), arguments.embed))
    print(table(measured))
    return int(not all(row.met for row in measured))


if __name__ == "__main__":
    sys.exit(main())
