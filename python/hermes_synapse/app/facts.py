"""One person's facts in the configured store, as the `memory` commands see them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hermes_synapse._base.files import user_path
from hermes_synapse.app import histories
from hermes_synapse.app.memories import open_memory
from hermes_synapse.app.providers import require_memory
from hermes_synapse.config import LOCAL_PEER, Config, parse_peer
from hermes_synapse.errors import InputError
from hermes_synapse.memory import Fact, Memory, holdings
from hermes_synapse.memory.memory import learn_by_rules
from hermes_synapse.text.tokens import query_terms, simplified, terms
from hermes_synapse.transcripts import open_home

_LETTER = r"[^\W\u2e80-\ud7ff]"  # of a script that parts its words


class Person(NamedTuple):
    memory: Memory
    peer: str
    agent: str
    notes: list[str]

    def facts(self, *, everything: bool = False) -> list[Fact]:
        return self.memory.facts(peer=self.peer, agent=self.agent, state=None if everything else "current")

    def named(self, name: str) -> list[Fact]:
        """The fact with this id, or else all that hold this word or phrase, in use or not."""
        if not (name := name.strip()):
            raise InputError("name a fact's id or a keyword")
        try:
            return [self.memory.why(name, peer=self.peer, agent=self.agent).fact]
        except InputError:
            learn_by_rules(self.memory)  # Erasing does so too, and would leave what it learns of the word.
        phrase = re.compile(rf"(?<!{_LETTER}){re.escape(_folded(name))}(?!{_LETTER})")
        is_word = re.fullmatch(f"{_LETTER}+", name)
        stems = set(query_terms(name) if is_word else ())
        return [
            fact
            for fact in self.facts(everything=True)
            if (name[0] >= "\u2e80" and _folded(name) in _folded(fact.text))
            or phrase.search(_folded(fact.text))
            or not stems.isdisjoint(terms(fact.text))
        ]


@contextmanager
def person(
    config: Config,
    peer: str | None,
    agent: str | None,
    *,
    create: bool = False,
    everyone: bool = False,
    replacing: str | None = None,
) -> Iterator[Person]:
    """The owner, or `peer`. Without `create`, a store that does not exist reads as empty, and no file is made.

    The notes name those who are left out, unless the caller goes on to read `everyone`. `replacing` is a file that
    the caller will write from the store, and whose content a missing store must not wipe out.
    """
    peer = LOCAL_PEER if peer is None else parse_peer(peer)
    require_memory(config)
    stored = open_memory(config) if create else histories.existing_memory(config)
    if stored is None and replacing is not None and user_path(replacing).exists():
        raise InputError(f"{replacing} is left as it is: {_why_empty(config)}")
    with stored or Memory(None, config=config) as memory:
        people = holdings.people(memory)
        agent = agent or histories.present_agent(open_home(config.home).agent, people)
        audience = histories.audience_of(config, None if peer in config.owner else [peer])
        notes = [] if create or everyone else histories.left_out(people, audience, agent, config)
        yield Person(memory, peer, agent, notes if stored else [_why_empty(config)])


def _why_empty(config: Config) -> str:
    if config.store is None:
        return "persistence is off, so there is no store. Name one with --store DIR or HERMES_PERSISTENCE_ENABLED=true"
    return f"there is no store at {config.store_path(histories.STORE_FILE)} yet; `hermes-synapse sync` makes it"


def _folded(text: str) -> str:
    return " ".join(simplified(unicodedata.normalize("NFKC", text)).casefold().split())
