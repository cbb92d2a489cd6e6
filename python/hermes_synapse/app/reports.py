"""Reports from a host's files, wired to the configuration."""

import json
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hermes_synapse._base.locks import file_lock
from hermes_synapse.app import histories
from hermes_synapse.app.queues import missing_file, queue_url
from hermes_synapse.app.recent import Period, period_of
from hermes_synapse.config import LOCAL_PEER, Config
from hermes_synapse.context.briefs import Audience
from hermes_synapse.cron.delivery import open_target
from hermes_synapse.cron.delivery.targets import Stdout
from hermes_synapse.cron.folders import digest, own_file
from hermes_synapse.cron.jobs.hermes import host_jobs
from hermes_synapse.cron.jobs.job import checked_name, find_job
from hermes_synapse.cron.reports.composer import Composer, Material
from hermes_synapse.cron.reports.knowledge import Knowledge
from hermes_synapse.cron.reports.marks import Mark, Marks
from hermes_synapse.cron.reports.report import SKIP_MODEL, Report
from hermes_synapse.cron.reports.scope import audience_for
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.cron.reports.tasks import OpenTask, listed_tasks, queued_tasks
from hermes_synapse.dispatch import Dispatcher
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.privacy import door
from hermes_synapse.text.dates import parse_since
from hermes_synapse.transcripts import Curated, Turn, open_source

_SENT_IF = {"always": ("urgent", "routine", "quiet"), "new": ("urgent", "routine"), "urgent": ("urgent",)}


@dataclass(frozen=True, kw_only=True)
class ReportRequest:
    """The options of `hermes-synapse report`."""

    kind: str = "morning"
    name: str | None = None
    source: Path | None = None
    store: Path | None = None
    peers: Sequence[str] | None = None
    chat: str | None = None
    to: str = "stdout"
    when: str | None = None
    since: str | None = None
    query: str = ""
    tokens: int | None = None
    form: str = "text"
    """`text`, `prompt` or `json`."""


class Reporter:
    """Making one checks the request and the settings, and changes nothing."""

    def __init__(self, request: ReportRequest, note: Callable[[str], None]) -> None:
        files = None if request.source is None else open_source(request.source)
        # A job's records lie in the home that it was added to, whichever home it reports on.
        self._home = Config.load().home
        self._config = config = histories.with_store(histories.config_for(files), request.store)
        self._files = files or histories.default_source(config)
        settings = config.section("report", ReportSettings)
        self._settings = settings if request.tokens is None else replace(settings, tokens=request.tokens)
        self._zone, self._redactor = settings.zone(config), door(config)
        self._asked = histories.audience_of(config, request.peers, request.chat)
        self._target = open_target(request.to, config)
        self._request = request
        self._note: Callable[[str], None] = lambda text: note(self._redactor.redact(text))

    def run(self, now: float | None = None) -> Report:
        """Compose and deliver, and only then move the mark. Raises LockBusyError if this report is running already."""
        request, name = self._request, self._name()
        with file_lock(own_file(self._home, "locks", f"report-{name}"), timeout=0):
            now = time.time() if now is None else now
            readers, confirmed = self._readers(name)
            start = parse_since(request.since or self._settings.first_period, now, self._zone)
            marks = None if request.since else Marks(own_file(self._home, "marks", f"{name}.json"), self._note)
            since = marks.last_success(start, confirmed) if marks else Mark(start)
            report, mark = self._compose(readers, since, now)
            if self._deliver(report) and marks:
                marks.advance(mark)
            return report

    def explain_scope(self) -> None:
        """Give the notes on what a run would leave out. A scheduler shows them to nobody."""
        period = period_of(self._files, math.inf, self._config)
        self._visible(period, audience_for(self._asked, self._readers(self._name())[0], period.origins, self._note))

    def _name(self) -> str:
        request, asked = self._request, self._asked
        if request.name is not None:
            return checked_name(request.name)
        place = request.source and str(request.source.resolve())
        return f"{request.kind}.{digest(place, sorted(request.peers or ()), asked.chat, request.to)}"

    def _readers(self, name: str) -> tuple[list[str], float]:
        """The chats that will read it, and the time up to which earlier reports are known to have arrived."""
        job = find_job(self._home, name) if self._request.name and isinstance(self._target, Stdout) else None
        if job and (hosted := host_jobs(self._home, job)):
            return [chat for each in hosted for chat in each.readers(self._home)], max(j.succeeded_at for j in hosted)
        if job and job.scheduler == "hermes":  # Its output may still reach a group, by an entry that we cannot read.
            raise InputError(f"Hermes does not list the job {name}, so it is not known who would read it: add it again")
        return [self._target.chat] if self._target.chat else [], math.inf

    def _compose(self, readers: list[str], since: Mark, now: float) -> tuple[Report, Mark]:
        config, files, note = self._config, self._files, self._note
        if files is None:
            note(f"there is no Hermes home at {config.home}, so there is no history; name one with --from PATH")
        period, curated = period_of(files, since.earliest(now), config), files.curated() if files else Curated()
        audience = audience_for(self._asked, readers, period.origins, note)
        turns = self._visible(period, audience)
        material = Material(turns, self._queued(audience, since))
        if audience.chat is None and audience.peers & audience.owner:
            material = Material(
                turns,
                [*listed_tasks(config.home, now, self._zone, note), *material.tasks],
                [*curated.user, *curated.memory],
                Knowledge(self._settings, config.home, self._redactor, note),
            )
        composer = Composer(self._settings, audience, self._redactor, self._zone)
        return composer.compose(self._request.kind, material, since, now, self._request.query)

    def _visible(self, period: Period, audience: Audience) -> list[Turn]:
        if self._files is None:
            return []
        people: Counter[tuple[str, str]] = Counter()
        for origin, count in period.origins.items():
            if not origin.automated:
                people[origin.agent, origin.peer] += count
        agent = histories.present_agent(self._files.agent, people)
        for text in (*self._files.notes, *histories.left_out(people, audience, agent, self._config)):
            self._note(text)
        return audience.turns(period.turns, agent)

    def _queued(self, audience: Audience, since: Mark) -> list[OpenTask]:
        """The audience's tasks in the shared queue that are open, or have failed in this period."""
        try:
            url = queue_url(None, self._request.store, self._config)
        except InputError:
            return []  # There is no shared queue.
        try:
            if audience.chat is not None or missing_file(url):
                return []
            with Dispatcher(url, config=self._config) as queue:
                return queued_tasks(
                    task
                    for status in ("failed", "running", "waiting")
                    for task in queue.tasks(status=status)
                    if (task.peer or LOCAL_PEER) in audience.peers and (task.finished_at or math.inf) > since.time
                )
        except SynapseError as error:
            self._note(f"the queue was left out: {error}")
            return []

    def _deliver(self, report: Report) -> bool:
        request = self._request
        wanted = report.status in _SENT_IF[request.when or ("always" if request.kind == "morning" else "new")]
        as_json = json.dumps({**report.to_dict(), "skipped": not wanted}, ensure_ascii=False)
        if wanted:
            self._target.send({"text": report.text, "prompt": report.prompt, "json": as_json}[request.form])
        elif isinstance(self._target, Stdout) and request.form != "text":
            self._target.send(as_json if request.form == "json" else SKIP_MODEL)
        return wanted
