"""Syncing, briefing from the store, export and import. None has a target; they are reported."""

import io
import tempfile
from pathlib import Path

from benchmarks.measure import Row, best_times, duration
from benchmarks.suite.briefs import goals, write_history
from benchmarks.suite.sync import add_turn
from hermes_synapse import Memory
from hermes_synapse.app.memories import brief_from, open_memory, sync
from hermes_synapse.config import Config

MESSAGES = 100_000


def timed(work, run, rounds=1, each=1):
    return Row(f"{work}, {MESSAGES:,} messages", duration(best_times(rounds, ours=run)["ours"] / each))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        path, config = write_history(home / "state.db", MESSAGES), Config(home, store=home)
        with open_memory(config) as memory, Memory(home / "copy.db", config=config) as copy:

            def follow():
                sync(config=config, memory=memory)

            def briefs():
                return [brief_from(memory, goal, config=config) for goal in asked]

            asked, file = goals(50), io.BytesIO()
            yield timed("first sync, with deriving", follow)
            yield timed("sync with nothing new", follow, 5)
            yield timed("sync of one new turn", lambda: (add_turn(path), follow()), 5)
            yield timed("a brief from an open store", briefs, 3, len(asked))
            yield timed("export", lambda: memory.export_jsonl(file))
            yield timed("import", lambda: copy.import_jsonl(io.BytesIO(file.getvalue())))
