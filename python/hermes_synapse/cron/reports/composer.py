"""Sorts what is new into the sections of a report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from hermes_synapse._base.times import local_time
from hermes_synapse.context.briefs import Audience
from hermes_synapse.cron.folders import digest
from hermes_synapse.cron.reports.knowledge import Knowledge
from hermes_synapse.cron.reports.marks import Mark
from hermes_synapse.cron.reports.quoting import as_line, cleaned
from hermes_synapse.cron.reports.report import Part, Report, fitted
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.cron.reports.tasks import OpenTask
from hermes_synapse.cron.reports.urgency import Urgency
from hermes_synapse.privacy import Redactor
from hermes_synapse.transcripts import Turn

_LONGEST_LINE = 120  # tokens
_LINES_PER_REPORT = 14  # of the longest kind: one for each section fits in any budget
_LEAD = 80  # characters before an urgent clause
_WEEKDAY_SUFFICES = 6 * 86400
_QUERY_TURNS, _QUERY_LENGTH = 20, 2000


@dataclass(frozen=True)
class Material:
    """What the audience may see, not yet redacted."""

    turns: Sequence[Turn]
    tasks: Sequence[OpenTask] = ()
    memory: Sequence[str] = ()
    knowledge: Knowledge | None = None


class Composer:
    def __init__(self, settings: ReportSettings, audience: Audience, redactor: Redactor, zone: ZoneInfo | None) -> None:
        self._tokens, self._audience, self._redactor, self._zone = settings.tokens, audience, redactor, zone
        self._urgency = Urgency(settings.urgent_words)

    def compose(self, kind: str, material: Material, since: Mark, now: float, query: str = "") -> tuple[Report, Mark]:
        """The report of what came after `since`, and the mark to keep once it is delivered."""
        turns = [turn._replace(text=self._clean(turn.text)) for turn in since.new_turns(material.turns, now)]
        # A task that changes, or becomes urgent, gets another digest and so is new again.
        tasks = {digest(*task): task for task in map(self._judged, material.tasks)}
        known = set(since.tasks)
        new_tasks = [task for name, task in tasks.items() if name not in known]
        shown = list(tasks.values()) if kind == "morning" else new_tasks

        urgent, routine = self._sorted(turns, now)
        is_urgent = urgent or any(task.urgent for task in new_tasks)
        parts = [
            Part("Urgent", [*(f"task: {task.text}" for task in shown if task.urgent), *urgent], keep_last=True),
            Part("What happened" if kind == "morning" else "Routine", routine, keep_last=True),
            Part(
                "Open tasks" if kind == "morning" else "New or changed tasks", [t.text for t in shown if not t.urgent]
            ),
        ]
        if kind == "morning":
            parts += self._background(material, self._clean(query) or _query(turns, shown))
        status = "urgent" if is_urgent else "routine" if turns or new_tasks else "quiet"
        period = local_time(min(since.time, now), self._zone), local_time(now, self._zone)
        report = Report(kind, *period, status, fitted(list(map(self._quoted, parts)), self._tokens))
        return report, Mark.of(now, material.turns, tasks)

    def _clean(self, text: str) -> str:
        return cleaned(text, self._redactor)

    def _judged(self, task: OpenTask) -> OpenTask:
        text = self._clean(task.text)
        return OpenTask(text, task.urgent or self._urgency.find(text) is not None)

    def _sorted(self, turns: Iterable[Turn], now: float) -> tuple[list[str], list[str]]:
        """A line for each turn: the urgent ones, and the others."""
        urgent: list[str] = []
        routine: list[str] = []
        for _, role, text, time, origin in turns:
            name = self._audience.name(origin.peer, origin.speaker) if role == "user" else None
            place = self._urgency.find(text)
            if place is not None and place > _LEAD:  # or the cut to one line might take what is urgent
                text = f"…{text[place - _LEAD :]}"
            when = local_time(time, self._zone).strftime(
                "%a %H:%M" if now - time < _WEEKDAY_SUFFICES else "%Y-%m-%d %H:%M"
            )
            line = f"{when} {self._clean(name) if name else role}: {text}"
            (routine if place is None else urgent).append(line)
        return urgent, routine

    def _background(self, material: Material, query: str) -> list[Part]:
        memory, files = list(map(self._clean, material.memory)), material.knowledge
        return [
            Part("Memory", list(dict.fromkeys(memory + (files.memory() if files else [])))),
            Part("From the knowledge base", files.hits(query) if files else []),
        ]

    def _quoted(self, part: Part) -> Part:
        tokens = min(_LONGEST_LINE, self._tokens // _LINES_PER_REPORT)
        return replace(part, lines=[as_line(line, tokens) for line in part.lines])


def _query(turns: Sequence[Turn], tasks: Sequence[OpenTask]) -> str:
    """What the day is about: the latest things that people said, and the open tasks."""
    said = [turn.text for turn in reversed(turns) if turn.role == "user"][:_QUERY_TURNS]
    halves = ("\n".join(text[:200] for text in texts) for texts in (said, [task.text for task in tasks]))
    return "\n".join(half[: _QUERY_LENGTH // 2] for half in halves).strip()
