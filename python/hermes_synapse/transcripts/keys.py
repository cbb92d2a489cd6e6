"""Whose a conversation is, from the session keys that both hosts use: `agent:NAME:PLATFORM:KIND:CHAT`."""

from typing import NamedTuple

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.transcripts.model import MAIN_AGENT, Origin

UNKNOWN = "unknown"

DIRECT_KINDS = frozenset({"dm", "direct", "private"})
_GROUP_KINDS = frozenset({"group", "supergroup", "channel", "forum", "thread", "room"})
_AUTOMATED = frozenset({"cron", "subagent", "hook", "webhook", "heartbeat"})

PLATFORMS = frozenset(
    """api_server bluebubbles dingtalk discord email feishu gateway google_chat googlechat homeassistant imessage irc
    line matrix mattermost msgraph_webhook msteams ntfy photon qqbot raft relay signal simplex slack sms teams telegram
    unknown webhook wecom wecom_callback weixin whatsapp whatsapp_cloud yuanbao""".split()  # noqa: SIM905
)
"""Where anybody may be speaking, so that a session without a user is not taken for the owner's."""


class Key(NamedTuple):
    agent: str = ""
    platform: str = ""
    kind: str = ""
    """Empty unless the key names a chat."""
    chat: str = ""
    """The chat's id, and after it perhaps a thread's and a member's. An id may itself hold colons."""
    automated: bool = False


def parse_key(key: str) -> Key:
    parts = key.split(":")
    agent = ""
    if parts[0].lower() == "agent" and len(parts) > 1:
        agent, parts = parts[1], parts[2:] or [""]
    words = [part.lower() for part in parts]
    automated = words[0].partition("_")[0] in _AUTOMATED
    if not automated and words[0] != MAIN_AGENT:
        for place, word in enumerate(words[:3]):  # an account may stand between the platform and the kind
            if word in DIRECT_KINDS or word in _GROUP_KINDS:
                return Key(agent, words[0] if place else "", word, ":".join(parts[place + 1 :]))
    if words[0] in PLATFORMS:
        return Key(agent, words[0], "dm", ":".join(parts[1:]), automated)
    return Key(agent, automated=automated or not _AUTOMATED.isdisjoint(words))


def peer_of(platform: str, user: str) -> str:
    """As `parse_peer` spells it, whatever the host stored."""
    return f"{platform.replace(':', ' ').strip() or UNKNOWN}:{user.strip() or UNKNOWN}"


def chat_origin(session: str, agent: str, platform: str, *, user: str, chat: str, group: bool) -> Origin:
    """The origin of a session on a chat platform. `user` is empty if it is unknown or if several people share it."""
    return Origin(
        session, agent, peer_of(platform, user), peer_of(platform, chat or user), group, certain=bool(user.strip())
    )


def key_origin(session: str, key: Key, agent: str, platform: str = "") -> Origin:
    """The origin of a session of which only the key is known. `platform` serves if the key names none."""
    if not key.kind:
        return Origin(session, agent, LOCAL_PEER, automated=key.automated)
    chat, group = key.chat, key.kind not in DIRECT_KINDS
    for suffix in (":thread:", ":topic:"):
        chat = chat.partition(suffix)[0]
    platform = key.platform or platform or UNKNOWN
    return chat_origin(session, agent, platform, user="" if group else chat, chat=chat, group=group)
