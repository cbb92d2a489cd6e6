"""The original's module `hermes_skill_evolution`, over `Skills`."""

import inspect
import os
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from hermes_synapse._base.files import StrPath
from hermes_synapse.classic.settings import hermes_config, own_store, shared_store
from hermes_synapse.skills import Card, Run, Skills, Step, Trace
from hermes_synapse.skills.settings import SkillSettings
from hermes_synapse.skills.tracing import OpenStep

T = TypeVar("T")

_CONFIDENCE_OF_SUCCESS = 0.8


@dataclass
class StepExecution:
    step_name: str
    started_at: float
    finished_at: float
    success: bool
    result: Any = None
    error: str | None = None


@dataclass
class TaskExecution:
    execution_id: str
    task_type: str
    steps: list[StepExecution]
    input_params: Any
    output_result: Any
    success: bool
    total_time: float
    created_at: float


@dataclass
class SkillCard:
    skill_id: str
    task_type: str
    name: str
    description: str
    steps: list[str]
    step_stats: dict[str, dict[str, float]]
    success_rate: float
    avg_total_time: float
    invocation_count: int
    last_updated: float
    example_input: Any
    confidence: float


class GEPASkillEvolution:
    """The file `db_path`, or by default the store that `hermes_config` selects at each call.

    A gate that is left at its default follows the `skills` block of the settings.
    """

    def __init__(
        self,
        db_path: StrPath | None = None,
        min_success_samples: int = SkillSettings.min_success_samples,
        min_new_executions: int = SkillSettings.min_new_executions,
        max_refines_per_task: int = SkillSettings.max_refines_per_task,
        min_improvement: float = SkillSettings.min_improvement,
    ) -> None:
        gates = SkillSettings(min_success_samples, min_new_executions, max_refines_per_task, min_improvement)
        self._gates = {name: value for name, value in vars(gates).items() if value != getattr(SkillSettings, name)}
        self._own = own_store(Skills, db_path, **self._gates)

    def record_execution(self, execution: TaskExecution) -> str:
        """Returns its id. An id that is already known changes nothing."""
        return self._skills().record(
            execution.task_type,
            map(_step, execution.steps),
            bool(execution.success),
            inputs=execution.input_params,
            result=execution.output_result,
            seconds=execution.total_time,
            time=execution.created_at or None,
            id=execution.execution_id or None,
        )

    def get_executions_for_task(self, task_type: str, limit: int = 100) -> list[TaskExecution]:
        """The latest first."""
        return [_execution(run) for run in self._skills().runs(task_type, limit)]

    def get_skill_card(self, task_type: str) -> SkillCard | None:
        card = self._skills().card(task_type)
        return None if card is None else _card(card)

    def list_skill_cards(self) -> list[SkillCard]:
        return [_card(card) for card in self._skills().cards()]

    def get_recommended_workflow(self, task_type: str) -> list[str] | None:
        card = self._skills().card(task_type)
        return None if card is None else card.steps

    def record_invocation(self, skill_id: str) -> None:
        """An unknown id changes nothing."""
        skills = self._skills()
        for card in skills.cards():
            if card.id == skill_id:
                skills.count_use(card.task_type)

    def stats(self) -> dict[str, int]:
        stats = self._skills().stats()
        return {
            "total_executions": stats["runs"],
            "total_skill_cards": stats["cards"],
            "total_invocations": stats["uses"],
        }

    def _skills(self) -> Skills:
        return self._own or shared_store(Skills, hermes_config.get_skills_db_path(), **self._gates)


class HermesSkillExecutor:
    """Records tasks as they run. Each thread and each asyncio task has an open task of its own."""

    def __init__(self) -> None:
        self.gepa = hermes_gepa
        self._open: ContextVar[Trace | None] = ContextVar("open task", default=None)

    def start_task(self, task_type: str, input_params: Any) -> str:
        """Returns the run's id. A task that was still open is dropped."""
        trace = self.gepa._skills().trace(task_type, inputs=input_params, id=os.urandom(4).hex())
        self._open.set(trace)
        return trace.id

    def step(self, step_name: str, func: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """`func(*args, **kwargs)`, as a step of the open task if there is one. Await it for an `async def`."""
        if (trace := self._open.get()) is None:
            return func(*args, **kwargs)
        step = trace.step(step_name)
        if inspect.iscoroutinefunction(func):
            return cast(T, _awaited(step, func(*args, **kwargs)))
        with step:
            step.result = result = func(*args, **kwargs)
        return result

    def finish_task(self, success: bool, result: Any) -> str:
        """Record the open task and return its id, or "" if there is none."""
        if (trace := self._open.get()) is None:
            return ""
        self._open.set(None)
        trace.result = result
        return trace.finish(bool(success))

    def get_skill_for_task(self, task_type: str) -> SkillCard | None:
        return self.gepa.get_skill_card(task_type)


async def _awaited(step: OpenStep, work: Awaitable[Any]) -> Any:
    with step:
        step.result = await work
    return step.result


def _step(step: StepExecution) -> Step:
    seconds = None if None in (step.started_at, step.finished_at) else max(step.finished_at - step.started_at, 0.0)
    return Step(step.step_name, step.started_at, seconds, bool(step.success), step.error, result=step.result)


def _execution(run: Run) -> TaskExecution:
    began, steps = cast(float, run.time), []
    for step in cast(list[Step], run.steps):
        start = began if step.started_at is None else cast(float, step.started_at)
        end = start + (step.seconds or 0.0)
        steps.append(StepExecution(step.name, start, end, step.success, step.result, step.error))
    inputs = {} if run.inputs is None else run.inputs
    return TaskExecution(str(run.id), run.task_type, steps, inputs, run.result, run.success, run.seconds or 0.0, began)


def _card(card: Card) -> SkillCard:
    step_stats = {
        name: {
            "success_rate": step.success_rate,
            "avg_time_ms": (step.seconds or 0.0) * 1000,
            "occurrences": step.occurrences,
        }
        for name, step in card.step_statistics.items()
    }
    return SkillCard(
        skill_id=card.id,
        task_type=card.task_type,
        name=card.name,
        description=card.description,
        steps=card.steps,
        step_stats=step_stats,
        success_rate=card.success_rate,
        avg_total_time=card.seconds or 0.0,
        invocation_count=card.uses,
        last_updated=card.updated_at,
        example_input={} if card.example_inputs is None else card.example_inputs,
        confidence=_CONFIDENCE_OF_SUCCESS * card.success_rate,
    )


hermes_gepa = GEPASkillEvolution()
hermes_skill_executor = HermesSkillExecutor()
