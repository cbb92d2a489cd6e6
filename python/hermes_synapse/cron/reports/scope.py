"""What a report may draw on, given the chats that will read it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from hermes_synapse.context.briefs import Audience
from hermes_synapse.transcripts import Origin

UNKNOWN_CHAT = "unknown"
"""A reader about whom nothing is known. No turn has it as its chat."""


def audience_for(
    asked: Audience, readers: Collection[str], origins: Iterable[Origin], note: Callable[[str], None]
) -> Audience:
    """`asked`, if every reader is the owner or the one peer that it is about. Otherwise that reader's chat alone."""
    trusted = asked.owner | (asked.peers if len(asked.peers) == 1 else frozenset())
    # A direct chat has its user's id on some platforms, and on the others the history shows whose it is.
    private = trusted | {o.chat for o in origins if o.peer in trusted and o.certain and not o.group}
    others = set(readers) - private
    if not others or others == {asked.chat}:
        return asked
    chat = others.pop() if len(others) == 1 and asked.chat is None else UNKNOWN_CHAT
    if chat == UNKNOWN_CHAT:
        note("this report goes to several or unknown chats, so it draws on none. Give each chat a report of its own")
    else:
        note(f"others may read {chat}, so this report draws only on that chat. If it is yours, add it to `owner`")
    return replace(asked, chat=chat)
