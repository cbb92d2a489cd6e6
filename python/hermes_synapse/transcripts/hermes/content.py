"""Separates what a person wrote from what Hermes Agent adds to messages or writes in the user's role."""

import re
from enum import Enum, auto

from hermes_synapse.transcripts.values import content_text, parse_json


class Kind(Enum):
    SAID = auto()
    NOTICE = auto()
    """Written by the host."""
    SUMMARY = auto()
    """Marks a compaction. The text is empty, or that of a message which the summary was merged into."""


_STRUCTURED = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_MERGED = re.compile(r"\[PRIOR CONTEXT[^\n]*\n(.*?)\[END OF PRIOR CONTEXT", re.DOTALL)

_CRON = "[IMPORTANT: You are running as a scheduled cron job"
_SKILL = "[IMPORTANT: The user has invoked the"
_SKILL_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_NOTICES = (
    "[IMPORTANT: ",
    "[ASYNC DELEGATION",
    "[Background process ",
    "[Continuing toward ",
    "[Cron delivery: ",
    "[Delivered from ",
    "[Session was just handed off",
    "[The work looks complete",
    "Review the conversation above and update the skill library",
    "Review the conversation above and consider saving to memory",
)
# These only keep the model going within a request.
_NUDGES = (
    "[System: ",
    "[Your active task list was preserved",
    "You just executed tool calls but returned an",
    "You've reached the maximum number of tool-calling iterations",
)
# What the host puts in front of a person's words. A quote holds up to 500 characters of anything, even its own ending.
_PREAMBLE = re.compile(
    r"""(?: \[Replying\ to(?:\ your\ previous\ message)?:\ "(?:.{0,500}"\]\n\n|.*?"\])
          | \[(?:System\ note:|Note:\ model\ was\ just|Triggering\ message\ id:|Voice\ input|Voice\ channel\ now:
               |USER\ INITIATED\ SKILLS\ RELOAD:)(?:.{0,4000}?\]\n\n|[^\]]*\])
          | \[(?:[A-Z][a-z]{2}\ )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[^\]\n]{0,40}\]
        )\s*""",
    re.DOTALL | re.VERBOSE,
)
_THINKING = re.compile(r"<(think|thinking|reasoning|REASONING_SCRATCHPAD)>.*?(?:</\1>|\Z)", re.DOTALL)
_BACKFILL_END = "\n\n[New message]\n"
_SPEAKER = re.compile(r"\[([^\]\n]{1,250}?)(\|[^\]|\n]{1,100})?\]\s+")

OPENINGS = ("\0", "[", "<", " ", "\t", "\r", "\n", *(text for text in _NOTICES + _NUDGES if text[0] != "["))
"""Outside a group, content that begins otherwise is all the speaker's own, and needs no `read_content`."""
FIRST_CHARACTERS = frozenset(opening[0] for opening in OPENINGS)


def plain_text(content: str) -> str:
    return content_text(parse_json(content[len(_STRUCTURED) :])) if content.startswith(_STRUCTURED) else content


def read_content(role: str, content: str, group: bool = False) -> tuple[str, Kind]:
    """The words of a stored message, which may be none, and who wrote them."""
    if group:  # other members' messages may stand in front
        content = content.rpartition(_BACKFILL_END)[2]
    if not content.startswith(OPENINGS):
        return content, Kind.SAID
    text = plain_text(content).lstrip()
    if merged := _MERGED.match(text):
        return _own_words(role, merged[1].strip())[0], Kind.SUMMARY
    if text.startswith(_SUMMARIES):
        end = _SUMMARY_END.search(text)
        return _own_words(role, text[end.end() :].strip())[0] if end else "", Kind.SUMMARY
    return _own_words(role, text)


def split_speaker(text: str) -> tuple[str | None, bool, str]:
    """For a message of a group: the name in front of it, whether an id follows the name, and the rest."""
    found = _SPEAKER.match(text)
    return (found[1], bool(found[2]), text[found.end() :]) if found else (None, False, text)


def _own_words(role: str, text: str) -> tuple[str, Kind]:
    if role == "assistant":
        thinking = _THINKING.match(text)
        return text[thinking.end() :].lstrip() if thinking else text, Kind.SAID
    start = 0
    while preamble := _PREAMBLE.match(text, start):
        start = preamble.end()
    text = text[start:]
    if text.startswith(_NUDGES):
        return "", Kind.NOTICE
    if text.startswith(_CRON):
        return text.partition("]\n\n")[2] or text, Kind.NOTICE
    if text.startswith(_SKILL) and _SKILL_INSTRUCTION in text:
        return text.rpartition(_SKILL_INSTRUCTION)[2].partition("\n\n[Runtime note:")[0].strip(), Kind.SAID
    return text, Kind.NOTICE if text.startswith(_NOTICES) else Kind.SAID
