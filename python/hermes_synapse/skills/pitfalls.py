"""What goes wrong in a task, and what has helped."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hermes_synapse.skills.model import Pitfall, Stage
from hermes_synapse.skills.store import Outline

_MOST_PITFALLS = 5
_LONGEST_RECOVERY = 3
_ERROR_CHARACTERS = 160
_PARTICULARS = re.compile(r"\b[0-9a-f]{8,}\b|\d+\.\d+|\d{4,}|\b\d{1,2}\b")  # three digits may be a status code


def find_pitfalls(runs: Sequence[Outline], procedure: Sequence[Stage]) -> tuple[Pitfall, ...]:
    """The most frequent pitfalls of `runs`, which are given the latest first."""
    found = [*_errors(runs), *_differences(runs, procedure)]
    return tuple(sorted(found, key=lambda pitfall: -pitfall.runs)[:_MOST_PITFALLS])


def _errors(runs: Sequence[Outline]) -> Iterator[Pitfall]:
    """Errors of one step that differ only in numbers count as one, in the words of the latest."""
    counts: Counter[tuple[str | None, str]] = Counter()
    wording: dict[tuple[str | None, str], str | None] = {}
    recoveries: dict[tuple[str | None, str], Counter[tuple[str, ...]]] = {}
    for run in runs:
        failures = {
            (step, _PARTICULARS.sub("0", _gist(error) or "")): (error, then) for step, error, then in _failures(run)
        }
        for key, (error, recovery) in failures.items():
            counts[key] += 1
            wording.setdefault(key, _gist(error))
            recoveries.setdefault(key, Counter()).update([recovery] if recovery else [])
    for key, count in counts.items():
        recovery = max(recoveries[key], key=recoveries[key].__getitem__, default=())
        yield Pitfall("error", key[0], count, wording[key], recovery)


def _failures(run: Outline) -> Iterator[tuple[str | None, str | None, tuple[str, ...]]]:
    """Each failed step, its error, and what a successful run did next: up to the step's repeat, or else one step."""
    failed = [place for place, step in enumerate(run.steps) if not step.success]
    for place in failed:
        step = run.steps[place]
        after = [later.name for later in run.steps[place + 1 : place + 1 + _LONGEST_RECOVERY] if later.success]
        recovery = after[: after.index(step.name) + 1] if step.name in after else after[:1]
        yield step.name, step.error, tuple(recovery) if run.success else ()
    if not (run.success or failed) and run.error:
        yield run.steps[-1].name if run.steps else None, run.error, ()


def _differences(runs: Sequence[Outline], procedure: Sequence[Stage]) -> Iterator[Pitfall]:
    """How failed runs differ from successful ones, where that has happened more than once."""
    good = [{step.name for step in run.steps} for run in runs if run.success]
    bad = [dict.fromkeys(step.name for step in run.steps) for run in runs if not run.success]
    required = list(dict.fromkeys(stage.name for stage in procedure if stage.required))
    for place, name in enumerate(required):
        # A run that broke off before a step did not skip it.
        count = sum(name not in run and any(later in run for later in required[place + 1 :]) for run in bad)
        if count > 1 and count / len(bad) > 2 * sum(name not in run for run in good) / max(len(good), 1):
            yield Pitfall("skipped", name, count)
    helpful = {stage.name for stage in procedure}.union(*good)
    for name, count in Counter(name for run in bad for name in run if name not in helpful).items():
        if count > 1:
            yield Pitfall("detour", name, count)


def _gist(error: str | None) -> str | None:
    """One short line. A traceback or a program's output gives the cause last."""
    lines = [line for line in (error or "").splitlines() if line.strip()]
    if not lines:
        return None
    line = " ".join(lines[-1].split())
    return line if len(line) <= _ERROR_CHARACTERS else line[:_ERROR_CHARACTERS] + "…"
