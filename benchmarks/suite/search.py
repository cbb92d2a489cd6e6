"""Taking in messages and searching them, and the made-up conversations that both are measured on."""

import random
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from hermes_synapse import Memory

from . import Benchmark

SPEAKERS = ("Ana", "Bruno", "Clara", "Dieter", "Elena", "Felix", "Greta", "Hugo", "Ines", "Jonas")

_SESSION_LENGTH = 20
_SMALL_WORDS = "I the a to and it you that is of my for in with so was have this on what we do but at".split()  # noqa: SIM905
_QUESTIONS = (
    "When did {speaker} {0} the {1}?",
    "What {0} is {speaker} going to {1} with the {2}?",
    "How do I {0} a {1} for my {2} {3}?",
    "Why was the {0} {1} in the {2}?",
)


def _vocabulary() -> tuple[list[str], list[float]]:
    """20,000 words with cumulative weights by Zipf's law. The commonest is in about one message of six."""
    chance = random.Random(0)
    syllables = [first + vowel for first in "bcdfghklmnprstvw" for vowel in "aeiou"]
    words = [
        "".join(chance.choices(syllables, k=chance.randint(2, 3))) + chance.choice("nrstdg") for _ in range(20_000)
    ]
    return words, list(accumulate(1 / (rank + 8) for rank in range(len(words))))


_WORDS, _WEIGHTS = _vocabulary()


def messages(count: int) -> Iterator[dict[str, object]]:
    """Chat between pairs of speakers: about 25 words to a message, half of them stop words."""
    chance = random.Random(1)
    for start in range(0, count, _SESSION_LENGTH):
        pair = chance.sample(SPEAKERS, 2)
        words = [""] * 800
        words[0::2] = chance.choices(_SMALL_WORDS, k=400)
        words[1::2] = chance.choices(_WORDS, cum_weights=_WEIGHTS, k=400)
        for turn in range(min(_SESSION_LENGTH, count - start)):
            yield {
                "id": f"m{start + turn}",
                "text": " ".join(words[40 * turn : 40 * turn + chance.randint(10, 40)]) + ".?"[turn % 3 == 0],
                "role": "assistant" if turn % 2 else "user",
                "speaker": pair[turn % 2],
                "session": f"s{start}",
                "time": 1.6e9 + 60.0 * (start + turn),
            }


def questions(count: int) -> list[str]:
    """Their words are as common as they are in the messages."""
    chance = random.Random(2)
    return [
        chance.choice(_QUESTIONS).format(
            *chance.choices(_WORDS, cum_weights=_WEIGHTS, k=4), speaker=chance.choice(SPEAKERS)
        )
        for _ in range(count)
    ]


class Intake(Benchmark):
    def setup(self) -> None:
        self.messages = list(messages(20_000))

    def time_add_messages(self) -> None:
        with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "insights.db")) as memory:
            memory.add_messages(self.messages)

    peakmem_add_messages = time_add_messages


class Search(Benchmark):
    params = (1000, 100_000)
    param_names = ("messages",)

    def setup_cache(self) -> None:
        for count in self.params:
            with Memory(f"{count}.db") as memory:
                memory.add_messages(messages(count))

    def setup(self, count: int) -> None:
        self.memory = Memory(f"{count}.db")
        self.questions = questions(20)

    def teardown(self, count: int) -> None:
        self.memory.close()

    def time_twenty_searches(self, count: int) -> None:
        for question in self.questions:
            self.memory.search(question)

    peakmem_twenty_searches = time_twenty_searches
