"""The public face of skills."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, cast

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse._base.times import Time
from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.skills import cards, goals, learning, legacy, schema, store
from hermes_synapse.skills.export import export
from hermes_synapse.skills.intake import Intake, StepLike
from hermes_synapse.skills.model import Card, Evaluator, Evolution, Run, Version
from hermes_synapse.skills.settings import SkillSettings
from hermes_synapse.skills.store import Task
from hermes_synapse.skills.tracing import OpenStep, Trace, current_trace
from hermes_synapse.storage import Database, Legacy
from hermes_synapse.text.tokens import index_version

if TYPE_CHECKING:
    from hermes_synapse.models.llm import ChatModel

_MOST_ROWS = 2**62
_RUNS_FOR_EVOLUTION = 500


class Skills:
    """Runs of tasks, and the cards learned from them, in the file `path` or (None) in this process only.

    Threads and asyncio tasks may share one, and processes may share its file. All of it is the owner's, and all of it
    is redacted. The four gates default to the `skills` block of the settings.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        min_success_samples: int | None = None,
        min_new_executions: int | None = None,
        max_refines_per_task: int | None = None,
        min_improvement: float | None = None,
        config: Config | None = None,
    ) -> None:
        self._config = config or Config.load()
        gates: dict[str, Any] = {
            "min_success_samples": min_success_samples,
            "min_new_executions": min_new_executions,
            "max_refines_per_task": max_refines_per_task,
            "min_improvement": min_improvement,
        }
        chosen = {name: value for name, value in gates.items() if value is not None}
        self._settings = replace(self._config.section("skills", SkillSettings), **chosen)
        self._intake = Intake(door(self._config))
        self._cards = cards.Cache()
        original = Legacy(legacy.recognise, self._take_in)
        # Few runs are ever read again, so a larger cache would only fill with them as a long job goes on.
        self._database = Database(path, replace(schema.FORMAT, legacy=original), cache_kib=2048)
        self._database.require_index(goals.TABLE, index_version(), goals.rebuild)

    @property
    def backup(self) -> Path | None:
        """Where the original skill's file was copied, if this object migrated it. That copy is not redacted."""
        return self._database.backup

    def record(
        self,
        task_type: str,
        steps: Iterable[StepLike] = (),
        success: bool = True,
        *,
        goal: str = "",
        inputs: object = None,
        result: object = None,
        error: str | BaseException | None = None,
        seconds: float | None = None,
        time: Time | None = None,
        id: str | None = None,
    ) -> str:
        """Record a run that is over, and return its id. An id that is already known changes nothing."""
        run = Run(task_type, cast(Any, steps), success, goal, inputs, result, cast(Any, error), seconds, time, id)
        return self._record(run)

    def record_many(self, runs: Iterable[Run]) -> int:
        """Record runs, all or none, and return how many had a new id. Each card is reviewed once, at the end."""
        return self._learn([self._intake.run(run) for run in runs])

    def trace(self, task_type: str, *, goal: str = "", inputs: object = None, id: str | None = None) -> Trace:
        """Record a run as it happens: a `with` or `async with` block, or a decorator. An exception is a failure."""
        return Trace(self._record, task_type, goal, inputs, id)

    def step(self, name: str, *, inputs: object = None) -> OpenStep:
        """A step of the trace that this thread or asyncio task is in, if any: a `with` block, or a decorator."""
        return OpenStep(lambda: current_trace(self._record), name, inputs)

    def runs(self, task_type: str, limit: int = 100) -> list[Run]:
        """The runs that were recorded last, the latest first."""
        if isinstance(limit, bool) or not isinstance(limit, int) or limit < 0:
            raise InputError(f"limit must be a whole number from 0 up, not {limit!r}")
        with self._database.read() as connection:
            task = self._task(connection, task_type)
            return store.latest_runs(connection, task, min(limit, _MOST_ROWS)) if task else []

    def card(self, task_type: str) -> Card | None:
        """The card of exactly this type, or None while too few of its runs have succeeded."""
        with self._database.read() as connection:
            task = self._task(connection, task_type)
            return self._cards.get(connection, task) if task and task.version else None

    def cards(self) -> list[Card]:
        """Every card, by type."""
        with self._database.read() as connection:
            return [cards.build(connection, task) for task in store.tasks_with_cards(connection)]

    def find(self, goal: str) -> Card | None:
        """The card whose type or earlier goals are most like `goal`, if any is like enough."""
        with self._database.read():
            similar = self._similar(goal, with_card=True)
            return self.card(similar[0]) if similar else None

    def count_use(self, task_type: str, times: int = 1) -> None:
        """Add to the card's `uses`. A brief that carries the card does so by itself."""
        if isinstance(times, bool) or not isinstance(times, int) or not 0 <= times < 2**32:
            raise InputError(f"times must be a whole number from 0 up, not {times!r}")
        with self._database.write() as connection:
            task = self._task_with_card(connection, task_type)
            store.update_task(connection, task, uses=task.uses + times)

    def stats(self) -> dict[str, int]:
        """The numbers of `runs`, `cards` and `uses`."""
        with self._database.read() as connection:
            totals = connection.execute("SELECT total(runs), total(version > 0), total(uses) FROM tasks").fetchone()
        return dict(zip(("runs", "cards", "uses"), map(int, totals), strict=True))

    def versions(self, task_type: str) -> list[Version]:
        """Every version of the card, the oldest first."""
        with self._database.read() as connection:
            task = self._task(connection, task_type)
            return store.versions(connection, task) if task else []

    def rollback(self, task_type: str, version: int | None = None) -> Card:
        """Make `version` current; by default the one before. The runs that led away from it will not do so again."""
        with self._database.write() as connection:
            task = self._task_with_card(connection, task_type)
            wanted = task.version - 1 if version is None else version
            numbers = [known.number for known in store.versions(connection, task)]
            if wanted not in numbers:
                which = "earlier version" if version is None else f"version {version!r}"
                raise InputError(f"the card {task.type!r} has no {which}: it is at {task.version} of {len(numbers)}")
            return cards.build(connection, store.restore_version(connection, task, wanted))

    def evolve(
        self,
        task_type: str,
        evaluator: Evaluator,
        *,
        examples: Iterable[Any] | None = None,
        model: "ChatModel | None" = None,
        max_calls: int = 100,
        max_model_calls: int = 10,
        seed: int = 0,
    ) -> Evolution:
        """Have a model rewrite the card's text, and adopt the result only if it wins on held-out examples.

        `evaluator(text, example)` returns a score, higher being better, or `(score, feedback)`. It is called at most
        `max_calls` times. Examples default to the runs' goals and inputs, and the model to the `llm` settings.
        """
        from hermes_synapse.models.llm import configured_model
        from hermes_synapse.skills.evolution import Budget, Search, example_of

        budget = Budget(max_calls, max_model_calls)
        with self._database.read() as connection:
            task = self._task_with_card(connection, task_type)
            card, runs = cards.build(connection, task), store.latest_runs(connection, task, _RUNS_FOR_EVOLUTION)
        chosen = model or configured_model(self._config)
        if chosen is None:
            raise InputError(
                f"evolution needs a model: set llm.base_url and llm.model in {self._config.home / SETTINGS_FILE}"
            )
        with nullcontext() if model else closing(chosen):
            examples = map(example_of, runs) if examples is None else examples
            found = Search(evaluator, examples, chosen, budget, self._intake, seed).run(card, runs)
        if found.adopted:
            with self._database.write() as connection:
                task = self._task_with_card(connection, task_type)
                current = store.current_version(connection, task)
                store.add_version(connection, task, "evolved", current.steps, current.runs, found.text)
        return found

    def export(self, task_type: str, folder: StrPath | None = None) -> Path:
        """Write the card as `folder/NAME/SKILL.md`, by default among Hermes's skills. An edited file is an error."""
        with self._database.read() as connection:
            card = cards.build(connection, self._task_with_card(connection, task_type))
        return export(card, self._config.home / "skills" if folder is None else user_path(folder))

    def remove(self, task_type: str) -> bool:
        """Erase a type's runs, goals and card, from the disk too. False if there were none."""
        with self._database.write() as connection:
            if task := self._task(connection, task_type):
                store.delete_task(connection, task)
                self._database.erase(goals.rewrite)
        return task is not None

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> "Skills":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, run: Run) -> str:
        run = self._intake.run(run)
        self._learn([run])
        return str(run.id)

    def _record_and_count(self, runs: Iterable[Run], others: Mapping[str, Sequence[tuple[bool, float]]]) -> None:
        """`others` are the success and seconds of further runs, by type, which go only into the totals."""
        whole = [self._intake.run(run) for run in runs]
        with self._database.write() as connection:
            for task_type, outcomes in others.items():
                task = store.ensure_task(connection, self._intake.name(task_type, "a task type"))
                store.count_runs(connection, task, outcomes)
            self._learn(whole)

    def _learn(self, runs: list[Run]) -> int:
        with self._database.write() as connection:
            return learning.learn(connection, runs, self._settings)

    def _similar(self, goal: str, *, with_card: bool) -> list[str]:
        if not isinstance(goal, str):
            raise InputError(f"a goal must be text, not {type(goal).__name__}")
        with self._database.read() as connection:
            return goals.similar(
                connection, self._intake.text(goal), self._settings.min_similarity, with_card=with_card
            )

    def _has_instructions(self) -> bool:
        """Whether any card may hold more than figures."""
        with self._database.read() as connection:
            return store.has_instructions(connection)

    def _task(self, connection: Connection, task_type: str) -> Task | None:
        return store.find_task(connection, self._intake.name(task_type, "a task type"))

    def _task_with_card(self, connection: Connection, task_type: str) -> Task:
        task = self._task(connection, task_type)
        if task is None or not task.version:
            have = f"{task.successes if task else 0} of the {self._settings.min_success_samples} successful runs"
            raise InputError(f"there is no card for {self._intake.text(task_type)!r}: it has {have} that one needs")
        return task

    def _take_in(self, original: Connection, database: Database) -> None:
        with database.write() as connection:
            legacy.take_in(original, connection, self._intake, self._settings)
