"""The tools of one server. Whom they serve is fixed when it starts, since the protocol does not say who is speaking."""

import threading
from collections.abc import Mapping
from typing import Any

from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.mcp.guard import Guard
from hermes_synapse.hosts.mcp.tasks import TASK_TOOLS, Tasks
from hermes_synapse.hosts.tool_schemas import TOOLS, text, tool
from hermes_synapse.hosts.tools import Tools
from hermes_synapse.privacy import door

_REDACT = tool(
    "Replace the keys, passwords, e-mail addresses and phone numbers in a text with [REDACTED:kind].",
    "text",
    text=text("The text to clean."),
)


class Toolbox:
    """`queue` is a URL, or None for a queue in memory. Threads may share one."""

    def __init__(self, resident: Resident, caller: Caller, *, queue: str | None, guard: Guard | None = None) -> None:
        self._resident, self._memory, self._guard = resident, Tools(resident, caller), guard
        self._tasks = Tasks(resident.config, queue, caller.peer, self._brief)
        self._syncing = threading.Lock()
        self.redactor = door(resident.config)
        tools = {**TOOLS, "redact": _REDACT, **TASK_TOOLS}
        # Procedures are the owner's, and a task may carry the owner's brief.
        withheld = () if caller.is_owner_alone(resident.config) else ("skills", *TASK_TOOLS)
        self.offered = {
            name: each for name, each in tools.items() if name not in withheld and (caller.teaches or not each.writes)
        }

    def call(self, name: str, arguments: Mapping[str, Any] | None) -> str:
        if name not in self.offered:
            raise InputError(f"there is no tool {name!r} here; there are {', '.join(self.offered)}")
        if name == "redact":
            return self.redactor.redact(_REDACT.checked(name, arguments)["text"])
        if self._guard:
            self._guard.check()
        if name in TASK_TOOLS:
            return self._tasks.call(name, TASK_TOOLS[name].checked(name, arguments))
        self._sync()
        return self._memory.call(name, arguments)

    def close(self) -> None:
        try:
            self._tasks.close()
        finally:
            self._resident.close()

    def _sync(self) -> None:
        with self._syncing:
            self._resident.sync()

    def _brief(self, goal: str) -> str:
        self._sync()
        return self._resident.brief(goal, self._memory.caller).text
