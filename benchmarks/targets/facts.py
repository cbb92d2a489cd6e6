"""What a turn costs with 100,000 facts, beside its cost with 1,000."""

import statistics
import tempfile
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.measure import Row, best_times, duration
from benchmarks.suite.facts import QUESTIONS, filled

_SIZES = {"few": 1_000, "many": 100_000}


def rows():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = {name: stack.enter_context(filled(size, Path(folder, name))) for name, size in _SIZES.items()}

        def timed(work):
            return best_times(3, **{name: partial(work, memory) for name, memory in stores.items()})

        def row(work, times):
            return Row(f"{work}, 100,000 facts", f"{duration(times['many'])} ({duration(times['few'])} with 1,000)")

        for question, word in QUESTIONS.items():
            found = stores["many"].recall(question)
            assert word in found[0].text if word else not found, question
        recalls = [timed(lambda memory, question=question: memory.recall(question)) for question in QUESTIONS]
        for label, pick in (("median", statistics.median), ("slowest", max)):
            yield row(f"recall, {label} question", {name: pick(each[name] for each in recalls) for name in stores})
        serial = count()
        yield row("observe a change", timed(lambda memory: memory.observe(f"I moved to Town{next(serial)}")))
        yield row("card", timed(lambda memory: memory.card()))
        yield row("curated memory", timed(lambda memory: memory.curated()))
        yield row("context of a new session", timed(lambda memory: memory.context("tea?", session=f"s{next(serial)}")))
