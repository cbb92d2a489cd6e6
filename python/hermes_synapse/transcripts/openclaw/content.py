"""Separates what a person wrote from what OpenClaw adds to messages or writes in the user's role."""

import re
from typing import Any, NamedTuple

from hermes_synapse.transcripts.values import as_name, as_object, content_text

_NOTICES = (
    "[Subagent Context]",
    "[cron:",
    "[System Message]",
    "[Inter-session message]",
    "[Internal task completion event]",
    "[Queued announce messages",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
    "OpenClaw runtime context",
    "A new session was started via /new",
    "A scheduled reminder has been triggered",
    "Pre-compaction memory flush",
    "Read HEARTBEAT.md",
    "[OpenClaw heartbeat poll]",
)
_SILENT_ANSWERS = ("HEARTBEAT_OK", "NO_REPLY")
# In front of a person's words: the time, system events, and blocks about the sender or with other people's messages.
_PREAMBLE = re.compile(
    r"""(?: \[[A-Za-z]{3}\ \d{4}-\d\d-\d\d\ \d\d:\d\d[^\]\n]{0,40}\]
          | System(?:\ \(untrusted\))?:\ \[[^\n]*
          | (?P<label>[^\n]{1,120}?)(?:\(untrusted[^)\n]{0,80}\):|⟦openclaw:ctx⟧)\n
            (?:```json\n(?P<json>.*?)\n```|.*?(?:\n\n|\Z))
        )\s*""",
    re.DOTALL | re.VERBOSE,
)
_REPLY_TAG = re.compile(r"\[\[\s*reply_to[^\]\n]{0,80}\]\]\s*")


class UserMessage(NamedTuple):
    text: str
    notice: bool
    """Written by the host or by another agent."""
    platform: str
    sender: str
    """The id of a sender on a chat platform. Empty for the host's own clients, or if none was recorded."""
    name: str
    stranger: bool
    """The host recorded that its owner did not write this."""


def read_user(message: dict[str, Any]) -> UserMessage:
    text, start = content_text(message.get("content")).strip(), 0
    about: dict[str, Any] = {}
    while preamble := _PREAMBLE.match(text, start):
        start = preamble.end()
        if not about and (preamble["label"] or "").startswith("Conversation info"):  # a later one could be typed
            about = as_object(preamble["json"])
    text = text[start:]

    stored, described = as_object(message.get("__openclaw")), as_object(about.get("sender"))
    sender = as_name(stored.get("senderId") or about.get("sender_id") or described.get("id"))
    name = as_name(stored.get("senderName") or described.get("name") or about.get("sender"))
    platform = as_name(as_object(stored.get("senderIdentity")).get("pluginId")).lower()
    if platform == "webchat" or sender in ("cli", "webchat", "gateway-client") or sender.startswith("openclaw-"):
        platform = sender = name = ""
    relayed = as_object(message.get("provenance")).get("kind", "external_user") != "external_user"
    stranger = stored.get("senderIsOwner") is False
    return UserMessage(text, relayed or text.startswith(_NOTICES), platform, sender, name, stranger)


def read_assistant(message: dict[str, Any]) -> str:
    text = _REPLY_TAG.sub("", content_text(message.get("content"))).strip()
    return "" if text in _SILENT_ANSWERS else text
