"""Reading a store beyond one person's facts: for briefs, and for commands that say what they left out."""

from collections import Counter
from collections.abc import Sequence

from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.messages import MessageStore
from hermes_synapse.memory.sync.erased import ErasedTurns
from hermes_synapse.memory.sync.sessions import without_suffix
from hermes_synapse.transcripts import Turn


def stored_messages(memory: Memory) -> MessageStore:
    return parts_of(memory).messages


def people(memory: Memory) -> Counter[tuple[str, str]]:
    """Each agent and peer that has spoken or has facts, with the number of their messages."""
    query = """SELECT agent, peer, sum(messages) FROM voices WHERE NOT automated GROUP BY agent, peer
        UNION ALL SELECT DISTINCT agent, peer, 0 FROM facts WHERE state = 'current'"""
    counts: Counter[tuple[str, str]] = Counter()
    with parts_of(memory).db.read() as connection:
        for agent, peer, messages in connection.execute(query):
            counts[agent, peer] += messages
    return counts


def erased(memory: Memory) -> list[tuple[str, str, object, float | None]]:
    """The agent, session and id of each message that was erased.

    One that sync stored under a suffix also comes as its host names it. Since another message has those names too, it
    then has its time, which is otherwise None.
    """
    with parts_of(memory).db.read() as connection:
        found = connection.execute("SELECT agent, session, id, time FROM message_tombstones").fetchall()
    messages: list[tuple[str, str, object, float | None]] = []
    for agent, session, id_, time in found:
        messages.append((agent, session, id_, None))
        if (names := (without_suffix(session), without_suffix(str(id_)))) != (session, str(id_)):
            messages.append((agent, *names, time))
    return messages


def without_erased(memory: Memory, turns: Sequence[Turn]) -> list[Turn]:
    """A host's turns, except those that were erased from `memory`."""
    return ErasedTurns(parts_of(memory)).without(turns)
