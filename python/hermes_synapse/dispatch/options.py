"""The options of a task, and their checks."""

from typing import Any, Literal, TypedDict

from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse._core.record import Record
from hermes_synapse.config import parse_peer
from hermes_synapse.dispatch.checks import check_amount, check_count, check_name, check_text
from hermes_synapse.dispatch.info import PRIORITIES
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES
from hermes_synapse.errors import InputError

DEFAULT_RETRIES = 2
DEFAULT_BACKOFF = 0.1


class TaskOptions(TypedDict, total=False):
    """The options of every way to submit a task. None means the default."""

    retries: int | None
    """Further attempts after a failed one. Default: 2."""
    backoff: float | None
    """Seconds before the first retry, doubling up to a minute. Default: 0.1."""
    timeout: float | None
    """Seconds that one attempt may take. Default: no limit."""
    priority: Literal["high", "normal", "low"] | None
    not_before: Time | None
    expires: Time | None
    """A task that is still waiting then fails."""
    context: str | None
    peer: str | None
    batch: str | None
    """A name under which `Dispatcher.results` streams this task's outcome with others."""
    agent: str | None
    """The only agent that may run the task."""


def make_template(type: object, options: TaskOptions) -> Record:
    """A record with the checked type and options, from which tasks are spawned. Its context is not redacted yet."""
    if unknown := options.keys() - TaskOptions.__annotations__.keys():
        raise TypeError(f"a task has no option {min(unknown)!r}; it has {', '.join(TaskOptions.__annotations__)}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    template = Record()
    template.type = check_name(type, "a task's type")
    template.context = check_text(given.get("context", ""), "context", MAX_VALUE_BYTES)
    template.retries = check_count(given.get("retries", DEFAULT_RETRIES), "retries", least=0)
    template.backoff = check_amount(given.get("backoff", DEFAULT_BACKOFF), "backoff", zero=True)
    if (priority := given.get("priority", "normal")) not in PRIORITIES:
        raise InputError(f'priority must be "high", "normal" or "low", not {priority!r}')
    template.priority = PRIORITIES.index(priority)
    if "timeout" in given:
        template.timeout = check_amount(given["timeout"], "timeout")
    if "not_before" in given:
        template.due = to_seconds(given["not_before"], "not_before")
    if "expires" in given:
        template.expires = to_seconds(given["expires"], "expires")
        if template.expires <= max(template.due, 0):
            raise InputError("expires must be later than not_before, and than 1970")
    if "peer" in given:
        template.peer = parse_peer(check_name(given["peer"], "peer"))
    if "batch" in given:
        template.batch = check_name(given["batch"], "batch")
    if "agent" in given:
        template.target = check_name(given["agent"], "agent")
    return template
