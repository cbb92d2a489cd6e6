"""One home as the host's threads see it: every method returns in time, whatever state the stores are in."""

from collections.abc import Callable
from pathlib import Path

from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.hermes.service import Service
from hermes_synapse.hosts.hermes.settings import PluginSettings
from hermes_synapse.hosts.hermes.threads import Chores, Deadlines
from hermes_synapse.hosts.hermes.turns import History, Turn

_SYNC_SHARE = 0.6  # of a wait; the rest is for answering from what the store has by then


class Home:
    def __init__(self, folder: Path) -> None:
        self.config = Config.load(folder)
        if self.config.store is None:
            raise InputError(f"persistence is off in {folder / SETTINGS_FILE}; `hermes-synapse install hermes` sets it")
        self.settings = self.config.section("plugin", PluginSettings)
        self._deadlines = Deadlines()
        # One sync that waits takes in as much as many would.
        self._syncs, self._checkpoints = Chores("take in the conversations", most=1), Chores("save a checkpoint")
        self._service = Service(self.config, self.settings)
        self._has_synced = False

    def context(self, turn: Turn, history: History) -> str:
        """What to add to the turn's message."""
        if turn.platform in ("cron", "subagent"):
            return self.ask(lambda service: service.brief(turn), self.settings.job_seconds, fresh=True)
        return self.ask(lambda service: service.recall(turn, history), self.settings.turn_seconds)

    def ask(self, question: Callable[[Service], str], seconds: float, *, fresh: bool = False) -> str:
        """A process's first question, and a `fresh` one, give a sync some of their time."""

        def answer() -> str:
            if fresh or not self._has_synced:
                self._has_synced = True
                self.sync()
                self._syncs.wait(seconds * _SYNC_SHARE)
            return question(self._service)

        return self._deadlines.call(answer, seconds)

    def sync(self) -> None:
        """All learning goes through the host's own record: no turn is taken in twice, and an undo is followed."""
        self._syncs.add(self._service.resident.sync)

    def follow(self, session: str, history: History) -> None:
        if self.settings.checkpoints:
            self._checkpoints.add(lambda: self._service.compactions.follow(session, history))

    def checkpoint(self, session: str, history: History) -> None:
        if self.settings.checkpoints:
            self._checkpoints.add(lambda: self._service.compactions.save(session, history))
            self._checkpoints.wait(self.settings.turn_seconds)

    def settle(self, seconds: float) -> bool:
        """Wait for the work in the background. What an exit cuts off, the next process's first sync takes in."""
        return self._checkpoints.wait(seconds) & self._syncs.wait(seconds)
