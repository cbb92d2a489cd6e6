"""What an `install` command does with the history that a host has so far. A fault in it stops no installation."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from hermes_synapse.cli.output import note, progress
from hermes_synapse.config import LOCAL_PEER, Config
from hermes_synapse.errors import SynapseError

_SHOWN_PEERS = 8


def speakers(history: Path) -> Iterator[str]:
    """Those who talk most on chat platforms. Nothing is read until the first is asked for."""
    from hermes_synapse.transcripts import open_source

    try:
        turns = open_source(history).turns()
    except SynapseError:
        return
    counts = Counter(turn.origin.peer for turn in turns if turn.origin.certain and turn.origin.peer != LOCAL_PEER)
    yield from (peer for peer, _ in counts.most_common(_SHOWN_PEERS))


def take_in(history: Path, config: Config) -> None:
    """Now, so that the first turn need not wait for it."""
    from hermes_synapse.app.memories import sync

    try:
        with progress("History") as update:
            sync(history, config=config, progress=lambda _stage, *counts: update(*counts))
    except SynapseError as error:
        note(f"the history was not taken in: {error}")
