"""The store for a long-lived process: syncing a host's history into it, and briefing from it."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial

from hermes_synapse._base.files import StrPath
from hermes_synapse.app import erasing, histories
from hermes_synapse.app.providers import catch_up, require_memory
from hermes_synapse.app.skills import sync_traces
from hermes_synapse.config import Config
from hermes_synapse.context.briefs import Brief, BriefSettings, Section
from hermes_synapse.context.briefs.stored import StoreComposer
from hermes_synapse.errors import InputError
from hermes_synapse.memory import Memory
from hermes_synapse.memory.messages.model import MAIN_AGENT
from hermes_synapse.memory.sync.mirror import Mirror
from hermes_synapse.privacy import door
from hermes_synapse.transcripts import open_source


@dataclass(frozen=True)
class Synced:
    """What one sync did."""

    sessions: int
    """New, changed or deleted."""
    added: int
    withdrawn: int
    facts: int
    """Stated or confirmed."""
    traces: int
    """Requests that led to tool calls."""
    notes: tuple[str, ...]


def open_memory(config: Config) -> Memory:
    """The store, which is made if need be. An error says how to switch persistence on."""
    require_memory(config)
    return erasing.Memory(config.require_store_path(histories.STORE_FILE), config=config)


def sync(
    source: StrPath | None = None,
    *,
    store: StrPath | None = None,
    config: Config | None = None,
    memory: Memory | None = None,
    prune: bool = False,
    progress: Callable[[str, int, int], object] | None = None,
) -> Synced:
    """Bring the store, or an open `memory`, in step with `source` (default: the Hermes home), and learn from it.

    Calls `progress(stage, done, total)`. After an interruption, the next call does what is left.
    """
    files = None if source is None else open_source(source)
    config = histories.with_store(config or histories.config_for(files), store)
    files = files or histories.default_source(config)
    if memory is None:
        config.require_store_path(histories.STORE_FILE)
    if files is None:
        raise InputError(f"there is no Hermes home at {config.home}; name a history with --from PATH")
    is_resident = memory is not None  # It must not wait for a provider, which then catches up in the background.
    with nullcontext(memory) if memory else open_memory(config) as memory:
        tally = Mirror(memory, files).sync(prune=prune, progress=progress and partial(progress, "Sessions"))
        tally.facts += memory.derive(progress=progress and partial(progress, "Learning"))
        traces = sync_traces(files, memory, config)
        behind = [] if is_resident else catch_up(memory)
    return Synced(**asdict(tally), traces=traces, notes=(*files.notes, *behind))


def brief_from(
    memory: Memory,
    query: str | None,
    *,
    config: Config,
    sections: Iterable[Section] = (),
    peers: Iterable[str] | None = None,
    chat: str | None = None,
    agent: str = MAIN_AGENT,
    tokens: int | None = None,
    since: histories.Since | None = None,
) -> Brief:
    """A brief from `memory` as it is now, with further `sections`. It reads no host's files: `sync` takes those in.

    It has no skill card and no curated files. `Resident.brief` adds both, for those who may read them.
    """
    settings = config.section("brief", BriefSettings)
    settings = settings if tokens is None else replace(settings, tokens=tokens)
    audience = histories.audience_of(config, peers, chat)
    composer = StoreComposer(memory, audience, door(config), settings, agent, histories.start_of(since))
    return composer.compose(query, sections)
