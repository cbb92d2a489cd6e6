"""The hooks, tools and slash command. The host adds arguments from one version to the next, so all take any."""

import json
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.hosts.hermes.recent import Recent
from hermes_synapse.hosts.hermes.threads import Chores, message_of, report
from hermes_synapse.hosts.hermes.turns import History, Host, Place, Turn
from hermes_synapse.hosts.tool_schemas import TOOLS

if TYPE_CHECKING:
    from hermes_synapse.hosts.hermes.home import Home
    from hermes_synapse.hosts.hermes.service import Service
    from hermes_synapse.router import Router

P = ParamSpec("P")
T = TypeVar("T")

TOOL_PREFIX = "synapse_"
SCHEMAS: list[dict[str, Any]] = [
    {"name": TOOL_PREFIX + name, "description": tool.description, "parameters": tool.parameters}
    for name, tool in TOOLS.items()
]

_COMMAND = "synapse"
_HOOKS = (
    "pre_llm_call",
    "post_llm_call",
    "on_session_end",
    "on_session_finalize",
    "subagent_start",
    "subagent_stop",
    "pre_gateway_dispatch",
)
_MOST_SESSIONS = 4096

# A slash handler is told nothing of its sender. The gateway calls it in the task that has just shown us the message.
_incoming: ContextVar[Any] = ContextVar("incoming", default=None)


def harmless(doing: str) -> Callable[[Callable[P, T]], Callable[P, T | None]]:
    """A fault is logged, and the host gets None."""

    def decorate(function: Callable[P, T]) -> Callable[P, T | None]:
        @wraps(function)
        def guarded(*arguments: P.args, **options: P.kwargs) -> T | None:
            try:
                return function(*arguments, **options)
            except Exception as error:
                report(doing, error)
                return None

        return guarded

    return decorate


class Plugin:
    """One for each process, whichever roles it has."""

    def __init__(self, host: Host) -> None:
        self.has_hooks = False
        self._host, self._lock = host, threading.Lock()
        self._homes: dict[Path, Home] = {}
        self._turns: Recent[Turn] = Recent(_MOST_SESSIONS)
        self._parents: Recent[Turn | None] = Recent(_MOST_SESSIONS)
        self._announcements = Chores("announce a sub-agent")
        self._in_gateway = False

    def register(self, ctx: Any) -> None:
        for name in _HOOKS:
            ctx.register_hook(name, getattr(self, name))
        for schema in SCHEMAS:
            handler = partial(self.tool, schema["name"])
            ctx.register_tool(name=schema["name"], toolset=_COMMAND, schema=schema, handler=handler)
        ctx.register_command(_COMMAND, self.command, "Show, add or erase what is remembered", "list|search|forget …")
        self.has_hooks = True

    @cached_property
    def router(self) -> "Router":
        from hermes_synapse.router import Router

        return Router()

    def home(self) -> "Home":
        # Most `hermes` commands never need these imports. They are no part of a deadline, which is for the stores.
        from hermes_synapse.hosts.hermes.home import Home

        folder = self._host.home()
        with self._lock:
            if folder not in self._homes:
                self._homes[folder] = Home(folder)
            return self._homes[folder]

    def turn(self, session: str, platform: str, sender: object, message: object = "") -> Turn:
        text = message if isinstance(message, str) else json.dumps(message, default=str)
        return Turn(session, platform.lower(), str(sender or ""), text, self._host.place(), self._parents.get(session))

    @harmless("add to a turn")
    def pre_llm_call(
        self,
        *,
        session_id: str,
        user_message: object,
        platform: str = "",
        sender_id: object = "",
        conversation_history: History = (),
        **_: object,
    ) -> dict[str, str] | None:
        turn = self.turn(session_id, platform, sender_id, user_message)
        self._turns.put(session_id, turn)
        home = self.home()
        try:
            # The host adds nothing to a message that is a list of parts.
            text = home.context(turn, conversation_history) if isinstance(user_message, str) else ""
        finally:
            home.follow(session_id, conversation_history)
        return {"context": text} if text else None

    @harmless("follow a conversation")
    def post_llm_call(self, *, session_id: str, conversation_history: History = (), **_: object) -> None:
        self.home().follow(session_id, conversation_history)

    @harmless("take in a turn")
    def on_session_end(self, **_: object) -> None:
        """Called after every turn, once the host has stored it."""
        self.home().sync()

    @harmless("finish its work")
    def on_session_finalize(self, **_: object) -> None:
        if not self._in_gateway:  # There the process lives on, and this would hold up every chat.
            for home in list(self._homes.values()):
                home.settle(home.settings.turn_seconds)

    @harmless("follow a sub-agent")
    def subagent_start(self, *, parent_session_id: str, child_session_id: str, **given: object) -> None:
        self._parents.put(child_session_id, self._turns.get(parent_session_id))
        self._announce("start", parent_session_id, child_session_id, goal=given.get("child_goal"))

    @harmless("follow a sub-agent")
    def subagent_stop(self, *, parent_session_id: str, child_session_id: str, **given: object) -> None:
        outcome = {"status": given.get("child_status"), "summary": given.get("child_summary")}
        self._announce("stop", parent_session_id, child_session_id, **outcome)

    def pre_gateway_dispatch(self, *, event: object = None, **_: object) -> None:
        self._in_gateway = True
        _incoming.set(event)

    def tool(self, name: str, arguments: Mapping[str, Any], *, session_id: str = "", **_: object) -> str:
        turn, name = self._turns.get(session_id), name.removeprefix(TOOL_PREFIX)
        done, text = self._answer(lambda service: service.tool(turn, name, arguments))
        return json.dumps({"result" if done else "error": text}, ensure_ascii=False)

    def command(self, line: str) -> str | Awaitable[str]:
        turn = self._typed_in(line)

        def answer() -> str:
            done, text = self._answer(lambda service: service.command(turn, line))
            return text if done else f"Error: {text}"

        if not self._in_gateway:
            return answer()
        import asyncio

        return asyncio.to_thread(answer)  # The gateway calls this on its event loop.

    @harmless("tell who typed a command")
    def _typed_in(self, line: str) -> Turn | None:
        if not self._in_gateway:
            return self.turn("", "cli", "")
        event = _incoming.get()
        _incoming.set(None)
        # A task inherits the variable from the one that started it, which may have served another person.
        if event is None or event.get_command() != _COMMAND or event.get_command_args().strip() != line:
            return None
        source = event.source
        platform, user = source.platform.value, str(source.user_id or "")
        place = Place(platform, user, str(source.chat_id or ""), f"{platform}:{source.chat_type}")
        return Turn("", platform, user, "", place)

    def _answer(self, question: Callable[["Service"], str]) -> tuple[bool, str]:
        """Whether it worked, and the answer or the reason."""
        try:
            home = self.home()
            return True, home.ask(question, home.settings.job_seconds, fresh=True)
        except InputError as error:
            return False, message_of(error)
        except Exception as error:
            report("answer a tool or a command", error)
            return False, message_of(error) if isinstance(error, SynapseError) else "memory failed; see the host's log"

    def _announce(self, event: str, parent: str, child: str, **details: object) -> None:
        config = self.home().config

        def publish() -> None:
            from hermes_synapse.privacy import door

            payload = {"parent": parent, "session": child, **door(config).redact_data(details)}
            self.router.publish(f"subagent:{event}", payload, sender=child, session_id=parent)

        self._announcements.add(publish)  # Subscribers run on the publisher's thread.
