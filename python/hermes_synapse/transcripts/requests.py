"""Groups tool calls and their results under the request that caused them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hermes_synapse.transcripts.model import UNDATED, Request, ToolCall, Turn
from hermes_synapse.transcripts.values import as_object


class Call(NamedTuple):
    id: str
    """Of the message that holds the call."""
    session: str
    call_id: str
    name: str
    arguments: object
    time: float


class Result(NamedTuple):
    id: str
    session: str
    call_id: str
    output: str
    time: float
    failed: bool = False
    """Whether the host marked it as an error."""


Event = Turn | Call | Result


def group_requests(events: Iterable[Event], threads: Mapping[str, str]) -> list[Request]:
    """`threads` leads from a session to the one that it continues, since a request can outlast a compaction."""
    requests: list[Request] = []
    current: dict[str, Request] = {}
    waiting: dict[str, dict[str, list[ToolCall]]] = {}  # some models give every call the same id, or none
    for event in events:
        session = event.origin.session if isinstance(event, Turn) else event.session
        thread = threads.get(session, session)
        if isinstance(event, Turn) and event.role == "user":
            current[thread], waiting[thread] = Request(event, []), {}
            requests.append(current[thread])
        elif (request := current.get(thread)) is None:
            continue
        elif isinstance(event, Turn):
            request.answer = event
        elif isinstance(event, Call):
            request.answer = None
            request.calls.append(ToolCall(event.name, event.arguments, event.time))
            waiting[thread].setdefault(event.call_id, []).append(request.calls[-1])
        elif calls := waiting[thread].get(event.call_id):
            _finish(calls.pop(0), event)
    return [request for request in requests if request.calls]


def _finish(call: ToolCall, result: Result) -> None:
    call.error = _error(result)
    call.ok = call.error is None
    if UNDATED not in (call.time, result.time):
        call.seconds = max(result.time - call.time, 0.0)


def _error(result: Result) -> str | None:
    """Most tools report a failure only in their output."""
    fields = as_object(result.output)
    if fields.get("error"):
        return str(fields["error"])
    if status := fields.get("exit_code"):
        return f"exit code {status}: {fields.get('output') or ''}".rstrip(": ")
    refused = fields.get("success") is False or fields.get("status") in ("error", "failed")
    if result.failed or refused or result.output.startswith(("Error:", "Error executing")):
        return str(fields.get("message") or result.output)
    return None
