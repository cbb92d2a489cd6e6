"""Makes a card from a task's current version and its latest runs."""

import hashlib
import json
import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from sqlite3 import Connection
from statistics import fmean
from typing import Any

from hermes_synapse.skills import store
from hermes_synapse.skills.alignment import Alignment
from hermes_synapse.skills.learning import ALIGNED_RUNS
from hermes_synapse.skills.model import Card, Pitfall, Stage, Step, StepStatistics
from hermes_synapse.skills.pitfalls import find_pitfalls
from hermes_synapse.skills.store import Outline, Task

RECENT_RUNS = 100
"""Pitfalls and the statistics of steps come from this many of the latest runs."""

_CACHED = 64
_Z = 1.645  # a one-sided 95% bound


class Cache:
    """The briefs of a batch ask for the same card again and again. Whatever changes a card changes its task's row."""

    def __init__(self) -> None:
        self._built: dict[Task, Card] = {}

    def get(self, connection: Connection, task: Task) -> Card:
        if (card := self._built.get(task)) is None:
            if len(self._built) >= _CACHED:
                self._built.clear()
            card = self._built[task] = build(connection, task)
        # The caller may change what it gets.
        statistics, example = dict(card.step_statistics), deepcopy(card.example_inputs)
        return replace(card, steps=list(card.steps), step_statistics=statistics, example_inputs=example)


def build(connection: Connection, task: Task) -> Card:
    version = store.current_version(connection, task)
    alignment = Alignment(store.latest_paths(connection, task, ALIGNED_RUNS))
    recent = store.latest_outlines(connection, task, RECENT_RUNS)
    procedure = alignment.procedure(version.steps)
    pitfalls = find_pitfalls(recent, procedure)
    lately = _lower_bound(sum(run.success for run in recent), len(recent))
    fields: dict[str, Any] = {
        "id": hashlib.md5(task.type.encode(), usedforsecurity=False).hexdigest()[:12],  # as in the original skill
        "name": task.type,
        "description": _one_line(f"{task.type}: a procedure learned from earlier runs"),
        "success_rate": task.successes / max(task.runs, 1),
        "seconds": task.seconds / task.timed if task.timed else None,
        "step_statistics": _statistics(recent),
        "example_inputs": store.example_inputs(connection, task),
    }
    return Card(
        **fields | _inherited(task),
        task_type=task.type,
        steps=version.steps,
        procedure=procedure,
        pitfalls=pitfalls,
        instructions=version.instructions or _instructions(procedure, pitfalls),
        runs=task.runs,
        successes=task.successes,
        confidence=lately * alignment.agreement(version.steps),
        uses=task.uses,
        version=version.number,
        source=version.source,
        updated_at=task.updated_at,
    )


def _inherited(task: Task) -> dict[str, Any]:
    """What the original skill's card still decides: its names, and its figures until there are runs."""
    fields = json.loads(task.inherited or "{}")
    figures = fields.pop("figures", {})
    if task.runs or not figures:
        return dict(fields)
    statistics = {name: StepStatistics(*values) for name, values in figures["step_statistics"].items()}
    return {**fields, **figures, "step_statistics": statistics}


def _lower_bound(successes: int, runs: int) -> float:
    """Wilson's bound: the true success rate is very likely above it."""
    if not successes:
        return 0.0
    spread = _Z * math.sqrt(successes * (runs - successes) / runs + _Z**2 / 4)
    return (successes + _Z**2 / 2 - spread) / (runs + _Z**2)


def _statistics(runs: Sequence[Outline]) -> dict[str, StepStatistics]:
    by_name: dict[str, list[Step]] = {}
    for run in runs:
        for step in run.steps:
            by_name.setdefault(step.name, []).append(step)
    statistics = {}
    for name, steps in by_name.items():
        durations = [step.seconds for step in steps if step.seconds is not None]
        rate = fmean(step.success for step in steps)
        statistics[name] = StepStatistics(len(steps), rate, fmean(durations) if durations else None)
    return statistics


def _instructions(procedure: Sequence[Stage], pitfalls: Sequence[Pitfall]) -> str:
    lines = [f"{number}. {_stage_line(stage)}" for number, stage in enumerate(procedure, 1)]
    lines = ["Steps:", *lines] if lines else []
    if pitfalls:
        lines += ["Pitfalls:", *(f"- {_pitfall_line(pitfall)}" for pitfall in pitfalls)]
    return "\n".join(map(_one_line, lines))


def _stage_line(stage: Stage) -> str:
    notes = [] if stage.required else [f"optional, in {stage.share:.0%} of runs"]
    notes += [f"repeated, up to {stage.repeats} times"] if stage.repeats > 1 else []
    return f"{stage.name} ({'; '.join(notes)})" if notes else stage.name


def _pitfall_line(pitfall: Pitfall) -> str:
    runs = "1 run" if pitfall.runs == 1 else f"{pitfall.runs} runs"
    if pitfall.kind == "skipped":
        return f"Do not skip {pitfall.step}: {runs} that did so failed."
    if pitfall.kind == "detour":
        return f"{pitfall.step} was taken by {runs} that failed, and by none that succeeded."
    line = f"{runs} hit an error{f' at {pitfall.step}' if pitfall.step else ''}"
    line += f': "{pitfall.error}".' if pitfall.error else "."
    return f"{line} What worked next: {', then '.join(pitfall.recovery)}." if pitfall.recovery else line


def _one_line(text: str) -> str:
    return " ".join(text.split())
