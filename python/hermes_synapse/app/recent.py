"""The latest turns in a Hermes home, with no ranking and no budget."""

from collections.abc import Callable

from hermes_synapse.app import histories
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.transcripts import Origin, Turn, open_home
from hermes_synapse.transcripts.hermes import holds_database
from hermes_synapse.transcripts.keys import key_origin, parse_key


def recent_turns(config: Config, limit: int, sessions: str | None = None) -> list[Turn] | None:
    """The owner's latest turns, redacted and oldest first, or None if the home has no database.

    `sessions` asks for others: a chat's session key, or a part of the name of a session, chat or peer.
    """
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 0:
        raise InputError(f"limit must be a whole number from 0 up, not {limit!r}")
    if not holds_database(config.home):
        return None
    source = open_home(config.home)
    if sessions is None:
        turns = histories.audience_of(config, None).turns(source.turns(), source.agent)
    else:
        is_named = _named_by(sessions)
        turns = [turn for turn in source.turns() if is_named(turn.origin)]
    turns = sorted(_without_erased(turns, config), key=lambda turn: turn.time)
    redact = door(config).redact
    return [turn._replace(text=redact(turn.text)) for turn in turns[max(len(turns) - limit, 0) :]]


def _named_by(name: str) -> Callable[[Origin], bool]:
    key = parse_key(name)
    chat = key_origin(name, key, key.agent).chat if key.kind else None
    return lambda origin: origin.chat == chat or any(name in own for own in (origin.session, origin.chat, origin.peer))


def _without_erased(turns: list[Turn], config: Config) -> list[Turn]:
    if (memory := histories.existing_memory(config)) is None:
        return turns
    from hermes_synapse.memory.memory import parts_of
    from hermes_synapse.memory.sync.erased import ErasedTurns

    with memory:
        return ErasedTurns(parts_of(memory)).without(turns)
