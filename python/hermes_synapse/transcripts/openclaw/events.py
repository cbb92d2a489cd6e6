"""Turns the events of one transcript into turns, tool calls and results."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.text.fence import is_ours
from hermes_synapse.transcripts.keys import UNKNOWN, key_origin, parse_key, peer_of
from hermes_synapse.transcripts.model import Origin, Turn
from hermes_synapse.transcripts.openclaw.content import UserMessage, read_assistant, read_user
from hermes_synapse.transcripts.requests import Call, Event, Result
from hermes_synapse.transcripts.values import as_list, as_name, as_object, as_seconds, content_text

_ANY_PLATFORM = "openclaw"


class Transcript(NamedTuple):
    id: str
    key: str | None
    """None if the host no longer says which chat it belongs to."""
    entry: dict[str, Any]
    """What the host's index holds about the key."""
    revision: str
    load: Callable[[], list[dict[str, Any]]]
    """The events of the live branch, in order."""
    size: int
    """In bytes, roughly."""
    written: float = math.inf
    """When its file last changed. Those in a database are newer than any in files."""


def as_event(stored: object) -> dict[str, Any]:
    """`as_object`, with the type in lower case."""
    event = as_object(stored)
    if "type" in event:
        event["type"] = _keyword(event["type"])
    return event


def _keyword(value: object) -> str:
    return as_name(value).lower()


def live_branch(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Events form a tree. The last one written and its ancestors are live; the user abandoned the rest."""
    nodes = [event for event in events if event.get("type") != "session"]
    places: dict[str, int] = {}
    parents = []
    for place, event in enumerate(nodes):
        # The oldest format has no links, and a damaged line breaks one: then the event follows the one before it.
        is_root = "parentId" in event and event["parentId"] is None
        parents.append(-1 if is_root else places.get(as_name(event.get("parentId")), place - 1))
        if name := as_name(event.get("id")):
            places[name] = place
    branch, place = [], len(nodes) - 1
    while place >= 0:
        branch.append(nodes[place])
        place = parents[place]
    return branch[::-1]


def read_events(transcript: Transcript, agent: str) -> list[Event]:
    session = transcript.id
    platform = _platform(transcript.entry)
    origin = asked_by = _session_origin(transcript, agent, platform)
    events: list[Event] = []
    for place, event in enumerate(transcript.load()):
        message = as_object(event.get("message")) if event.get("type") == "message" else {}
        role = _keyword(message.get("role"))
        id = f"{session}:{as_name(event.get('id')) or place}"  # a fork repeats its parent's ids
        time = as_seconds(message.get("timestamp")) or as_seconds(event.get("timestamp"))
        if role == "user":
            said = read_user(message)
            asked_by = _author(origin, said, platform)
            if said.text:
                events.append(Turn(id, role, said.text, time, asked_by))
            asked_by = replace(asked_by, speaker=None) if asked_by.speaker else asked_by
        elif role == "assistant":
            if text := read_assistant(message):
                events.append(
                    Turn(id, role, text, time, replace(asked_by, automated=True) if is_ours(text) else asked_by)
                )
            for block in map(as_object, as_list(message.get("content"))):
                if _keyword(block.get("type")) == "toolcall":
                    events.append(Call(id, session, as_name(block.get("id")), *_called(block), time))
        elif role == "toolresult":
            output, failed = _output(message), message.get("isError") is True
            events.append(Result(id, session, as_name(message.get("toolCallId")), output, time, failed))
    return events


def _called(block: dict[str, Any]) -> tuple[str, object]:
    """The tool and its arguments. By default the model reaches most tools through `tool_call`."""
    name, arguments = as_name(block.get("name")), block.get("arguments")
    if name == "tool_call" and (inner := as_name(as_object(arguments).get("id"))):
        return inner.rpartition(":")[2], as_object(arguments).get("args")  # A full id starts with the tool's source.
    return name, arguments


def _output(message: dict[str, Any]) -> str:
    """`tool_call` buries what the tool said under a long warning, and keeps the original in the details."""
    inner = as_object(as_object(message.get("details")).get("result")) if message.get("toolName") == "tool_call" else {}
    return content_text(inner.get("content") or message.get("content"))


def _platform(entry: dict[str, Any]) -> str:
    origin = as_object(entry.get("delivery")).get("origin") or entry.get("origin")  # the second in older versions
    named = as_object(origin).get("provider") or entry.get("channel") or entry.get("lastChannel")
    return as_name(named).lower().replace("webchat", "") or _ANY_PLATFORM


def _session_origin(transcript: Transcript, agent: str, platform: str) -> Origin:
    if transcript.key is None:
        peer = f"{_ANY_PLATFORM}:{UNKNOWN}"
        return Origin(transcript.id, agent, peer, f"{_ANY_PLATFORM}:{transcript.id}", certain=False)
    key = parse_key(transcript.key)
    parent = as_name(transcript.entry.get("spawnedBy"))
    origin = key_origin(transcript.id, parse_key(parent) if parent else key, key.agent or agent, platform)
    return replace(origin, automated=True) if parent else origin


def _author(origin: Origin, said: UserMessage, platform: str) -> Origin:
    if said.notice or is_ours(said.text):
        return replace(origin, automated=True)
    if said.stranger and not said.sender and origin.peer == LOCAL_PEER and not origin.automated:
        peer = peer_of(said.platform or platform, "")
        return replace(origin, peer=peer, chat=peer, certain=False)
    if not said.sender or (origin.certain and origin.peer != LOCAL_PEER):
        return origin
    # By default everybody's direct messages go to the main session, and a group's members always share one.
    peer = peer_of(origin.chat.partition(":")[0] if origin.group else said.platform or platform, said.sender)
    chat = peer if origin.chat == LOCAL_PEER else origin.chat
    return replace(origin, peer=peer, chat=chat, speaker=said.name or None, certain=True)
