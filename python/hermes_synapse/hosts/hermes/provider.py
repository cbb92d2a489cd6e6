"""The role of the host's memory provider. It does what the hooks cannot, and their work too if they are off."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hermes_synapse.hosts.hermes import NAME
from hermes_synapse.hosts.hermes.plugin import SCHEMAS, Plugin, harmless
from hermes_synapse.hosts.hermes.turns import History

if TYPE_CHECKING:
    MemoryProvider = object
else:
    MemoryProvider = import_module("agent.memory_provider").MemoryProvider


class Provider(MemoryProvider):
    """The host makes one for each agent."""

    name = NAME

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._session = self._platform = self._sender = self._recalled = ""
        self._history: History = ()

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, *, platform: str = "", user_id: str = "", **_: object) -> None:
        self._session, self._platform, self._sender = session_id, platform, user_id

    def on_session_switch(self, new_session_id: str, **_: object) -> None:
        self._session, self._history = new_session_id, ()

    def system_prompt_block(self) -> str:
        return self._card() or ""

    def on_turn_start(self, turn_number: int, message: str, **_: object) -> None:
        """Recall happens here, since `prefetch` runs on a thread that does not know the chat."""
        if not self._plugin.has_hooks:
            added = self._plugin.pre_llm_call(
                session_id=self._session,
                user_message=message,
                platform=self._platform,
                sender_id=self._sender,
                conversation_history=self._history,
            )
            self._recalled = added["context"] if added else ""

    def prefetch(self, query: str, **_: object) -> str:
        recalled, self._recalled = self._recalled, ""
        return recalled

    def sync_turn(self, user_content: str, assistant_content: str, *, messages: History = (), **_: object) -> None:
        if not self._plugin.has_hooks:
            self._history = list(messages or ())
            self._plugin.on_session_end()

    def on_pre_compress(self, messages: History, **_: object) -> str:
        self._checkpoint(messages)
        return ""

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return [] if self._plugin.has_hooks else list(SCHEMAS)

    def handle_tool_call(self, tool_name: str, args: Mapping[str, Any], **_: object) -> str:
        return self._plugin.tool(tool_name, args, session_id=self._session)

    def shutdown(self) -> None:
        self._plugin.on_session_finalize()

    @harmless("add to the system prompt")
    def _card(self) -> str:
        home, turn = self._plugin.home(), self._plugin.turn(self._session, self._platform, self._sender)
        return home.ask(lambda service: service.card(turn), home.settings.turn_seconds)

    @harmless("save a checkpoint")
    def _checkpoint(self, messages: History) -> None:
        self._plugin.home().checkpoint(self._session, [dict(message) for message in messages])
