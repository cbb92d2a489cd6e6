"""The files of one OpenClaw agent as a source. Agents are never mixed."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.database import snapshot
from hermes_synapse.transcripts.model import MAIN_AGENT, Curated, Request, Turn
from hermes_synapse.transcripts.openclaw.events import Transcript, read_events
from hermes_synapse.transcripts.openclaw.jsonl import file_transcripts
from hermes_synapse.transcripts.openclaw.sqlite import database_transcripts
from hermes_synapse.transcripts.openclaw.workspace import read_workspace
from hermes_synapse.transcripts.requests import Event, group_requests
from hermes_synapse.transcripts.source import Source

_DATABASE = "openclaw-agent.sqlite"
_TRANSCRIPT = re.compile(r".*\.(?:jsonl|ndjson)(?:\.(?:reset|deleted)\..*)?", re.IGNORECASE | re.DOTALL)
# Deleted sessions, and the host's own second copies of live ones.
_NOT_HISTORY = re.compile(r"\.jsonl\.deleted\.|\.trajectory\.|\.checkpoint\.|\.zst$", re.IGNORECASE)


def is_transcript(file: Path) -> bool:
    return bool(_TRANSCRIPT.fullmatch(file.name))


def open_transcript(file: Path) -> Source:
    return _Agent(file, None, [file.parent])


def open_database(file: Path) -> Source:
    return _Agent(file, file, [])


def open_folder(folder: Path) -> Source | None:
    """The agent of an OpenClaw home (`main`, or the only one), of an agent's folder, or of a folder in that."""
    agents = folder if folder.name == "agents" else folder / "agents"
    if not agents.is_dir() and (agent := _open_agent(folder)):
        return agent
    found = _open_agents(agents)
    if not found:
        # A Hermes home, which has a config.yaml, may have a folder of that name too.
        has_agents = (agents.is_dir() or folder.parent.name == "agents") and not (folder / "config.yaml").exists()
        return _Agent(folder, None, []) if has_agents or (folder / "openclaw.json").is_file() else None
    if len(found) > 1 and MAIN_AGENT not in found:
        raise InputError(f"{folder} holds the agents {', '.join(found)}; choose one, such as {agents / min(found)}")
    chosen = found.pop(MAIN_AGENT if MAIN_AGENT in found else min(found))
    if found:
        chosen.note(f"left out the agents {', '.join(found)}; to read one, name its folder: {agents / min(found)}")
    return chosen


def fellow_agents(source: Source) -> list[Source]:
    """The other agents of the OpenClaw home that `source` belongs to, if it belongs to one."""
    agents = source.location.parent
    return (
        [agent for name, agent in _open_agents(agents).items() if name != source.agent]
        if agents.name == "agents"
        else []
    )


def _open_agents(agents: Path) -> dict[str, Source]:
    folders = sorted(agents.iterdir()) if agents.is_dir() else []
    return {folder.name: agent for folder in folders if (agent := _open_agent(folder))}


def _open_agent(folder: Path) -> Source | None:
    database = next(filter(Path.is_file, (folder / "agent" / _DATABASE, folder / _DATABASE)), None)
    folders = [path for path in (folder / "sessions", folder) if _transcript_files(path)][:1]
    return _Agent(folder, database, folders) if database or folders else None


def _transcript_files(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [file for file in files if is_transcript(file) and not _NOT_HISTORY.search(file.name) and file.is_file()]


class _Agent(Source):
    def __init__(self, path: Path, database: Path | None, folders: list[Path]) -> None:
        # <home>/agents/<id> is `path` or at most two levels above it.
        inner = database or (folders[0] if folders else path)
        self._own = next((p for p in (inner, *inner.parents)[:3] if p.parent.name == "agents"), None)
        super().__init__(path, self._own.name if self._own else MAIN_AGENT)
        self._database, self._folders = database, folders

    def turns(self, sessions: Collection[str] | None = None) -> list[Turn]:
        return [event for event in self._events(sessions) if isinstance(event, Turn)]

    def _requests(self, sessions: Collection[str] | None) -> list[Request]:
        return group_requests(self._events(sessions), {})

    def _sizes(self, sessions: Collection[str]) -> dict[str, int]:
        wanted, transcripts = set(sessions), sorted(self._transcripts(), key=lambda transcript: transcript.written)
        return {transcript.id: transcript.size for transcript in transcripts if transcript.id in wanted}

    def revisions(self) -> dict[str, str]:
        return {transcript.id: transcript.revision for transcript in self._transcripts()}

    @property
    def location(self) -> Path:
        if self.path.is_file() and not self._database:
            return self.path
        return self._own or self._database or self.path

    def curated(self) -> Curated:
        home = self._own.parent.parent if self._own else self.path
        name = "workspace" if self.agent == MAIN_AGENT else f"workspace-{self.agent}"
        return read_workspace(home / name, self.note)

    def _events(self, sessions: Collection[str] | None) -> list[Event]:
        wanted = None if sessions is None else set(sessions)
        chosen = (item for item in self._transcripts() if wanted is None or item.id in wanted)
        read = [events for transcript in chosen if (events := read_events(transcript, self.agent))]
        return [event for events in sorted(read, key=lambda events: events[-1].time) for event in events]

    def _transcripts(self) -> Iterator[Transcript]:
        imported = set()
        if self._database:
            with snapshot(self._database) as database:
                for transcript in database_transcripts(database, self.note):
                    imported.add(transcript.id)
                    yield transcript
        named = self.path.is_file()
        for folder in self._folders:
            files = [self.path] if named else _transcript_files(folder)
            vouched = named or not (self._database or (folder / "sessions.json").exists())
            for transcript in file_transcripts(files, folder / "sessions.json", self.note, named=named, local=vouched):
                if transcript.id not in imported:
                    imported.add(transcript.id)
                    yield transcript
