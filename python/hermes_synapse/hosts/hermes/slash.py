"""`/synapse`: the memory tools for a person to type."""

from hermes_synapse.hosts.tools import Tools, fact_line
from hermes_synapse.text.fence import END_MARKER, MARKER

_LISTED_FACTS = 30
_USAGE = """/synapse list - the latest facts about you, with their ids
/synapse search WORDS - facts and earlier messages
/synapse remember TEXT - keep a fact
/synapse forget ID - erase a fact
/synapse brief [GOAL] - what a job or a sub-agent would be told
/synapse skills [GOAL] - learned procedures"""


def run(tools: Tools, line: str) -> str:
    word, rest = [*line.split(maxsplit=1), "", ""][:2]
    word, rest = word.lower(), rest.strip()
    if word == "list":
        return _listing(tools)
    if word in ("brief", "skills") or (rest and word in ("search", "remember", "forget")):
        answer: str = getattr(tools, word)(rest or None)
        return answer.removeprefix(MARKER).removesuffix(END_MARKER).strip()
    return _USAGE


def _listing(tools: Tools) -> str:
    caller = tools.caller
    facts = tools.resident.memory.facts(peer=caller.peer, agent=caller.agent, chat=caller.chat, limit=_LISTED_FACTS)
    return "\n".join(map(fact_line, facts)) or "Nothing is known yet."
