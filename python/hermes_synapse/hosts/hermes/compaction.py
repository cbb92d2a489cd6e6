"""Checkpoints of what the host summarises away."""

from hermes_synapse.app.checkpoints import stored_checkpoints
from hermes_synapse.config import Config
from hermes_synapse.hosts.hermes.recent import Recent
from hermes_synapse.hosts.hermes.turns import History
from hermes_synapse.transcripts.hermes.content import Kind, read_content
from hermes_synapse.transcripts.values import content_text

_MOST_SESSIONS = 128
# Not `api_content`, which holds recalled text, nor the model's reasoning.
_KEPT = ("role", "name", "tool_calls", "tool_call_id")


class Compactions:
    """Only a memory provider is told of a compaction. Hooks see a new summary, so the state before it is held here."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._seen: Recent[tuple[set[str], History]] = Recent(_MOST_SESSIONS)

    def follow(self, session: str, history: History) -> None:
        summaries = {
            message["content"] for message in history if _is_summary(message.get("role"), message.get("content"))
        }
        known, before = self._seen.get(session) or (summaries, ())
        if before and summaries - known:
            self.save(session, before)
        self._seen.put(session, (summaries, history))

    def save(self, session: str, history: History) -> None:
        self._seen.put(session, (set(), ()))
        messages = [
            {
                **{key: message[key] for key in _KEPT if message.get(key)},
                "content": content_text(message.get("content")),
            }
            for message in history
            if message.get("role") != "system"
        ]
        stored_checkpoints(self._config).save(session, {"messages": messages}, label="before compaction")


def _is_summary(role: object, content: object) -> bool:
    if role not in ("user", "assistant") or not isinstance(content, str) or not content.startswith("["):
        return False
    return read_content(str(role), content)[1] is Kind.SUMMARY
