"""Reads a question as the things that an answer should have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from hermes_synapse.memory.domains import Lexicon, Match, domain_of, is_han, maximal
from hermes_synapse.memory.extraction import asked_slots
from hermes_synapse.memory.extraction.statement import STANCES
from hermes_synapse.memory.facts.index import tag
from hermes_synapse.text.tokens import keywords, query_terms

# A long message has its request at the start or at the end, and something pasted in between.
_EDGE_CHARACTERS = 1000
_STRUCTURE = frozenset({"filler", "personal", "overview", "negation"})
_VAGUE_SLOTS = STANCES | {"favorite", "setup"}
_OTHERS = ("social.partner", "social.children", "social.parents", "social.siblings", "social.friends", "biography.pet")

ABOUT_OTHERS = frozenset(map(tag, _OTHERS))
"""The tags of facts that may be about someone other than the user."""


class Need(NamedTuple):
    """One part of a question. A fact meets it with any of these terms."""

    role: Literal["word", "theme", "stance"]
    words: frozenset[str]
    tags: frozenset[str] = frozenset()
    filed: frozenset[str] = frozenset()
    telling: bool = True
    """Whether `words` show a fact to be relevant. "Allergic" does; "city" may be asked of any city."""
    ambiguous: bool = False


@dataclass(frozen=True)
class Question:
    needs: tuple[Need, ...]
    terms: frozenset[str]
    slots: frozenset[str]
    """The tags of the slots that it plainly asks for."""
    subjects: frozenset[str]
    """The tags of the relatives and pets that it names."""
    domains: frozenset[str]
    personal: bool
    """Whether it concerns the user, rather than the world."""
    overview: bool
    """Whether it asks for everything: "what do you know about me?"."""
    small_talk: bool


def read_question(lexicon: Lexicon, text: str) -> Question:
    if len(text) > 2 * _EDGE_CHARACTERS:
        text = f"{text[:_EDGE_CHARACTERS]}\n{text[-_EDGE_CHARACTERS:]}"
    words = lexicon.words(text)
    matches = lexicon.scan(words)
    cues = list(maximal(match for match in matches if _counts(words, match)))
    roles = {role for match in matches for role in match.cue.roles}
    # "告诉我" (tell me) holds "我" without making the question personal.
    idle = {at for match in cues if "filler" in match.cue.roles for at in range(match.start + 1, match.end)}
    personal = any("personal" in match.cue.roles and match.start not in idle for match in matches)
    asked = [slot for slot in asked_slots(text) if slot not in _VAGUE_SLOTS]
    slots = frozenset(tag("slot", slot) for slot in asked)

    needs = [need for match in cues for need in _cued(words, match, negated="negation" in roles)]
    needs += _uncued(words, cues, personal=personal)
    if slots and not any(need.role == "theme" for need in needs):
        needs.append(Need("theme", frozenset(), slots))
    terms = frozenset(query_terms(text))
    if not needs and terms and all(map(keywords, words)):  # Not a question, but a search for common words.
        needs.append(Need("word", terms))
    joined = {theme for match in maximal(matches) for theme in match.cue.joins}
    chatter = lexicon.covered(words, "small_talk", "filler")
    return Question(
        needs=tuple(dict.fromkeys(needs)),
        terms=terms,
        slots=slots,
        subjects=ABOUT_OTHERS.intersection(map(tag, joined)),
        domains=frozenset(map(domain_of, joined.union(*(match.cue.asks for match in cues)))),
        personal=personal,
        overview="overview" in roles and all(need.role != "word" and not need.words for need in needs),
        small_talk=all(at in chatter or not keywords(word) for at, word in enumerate(words)),
    )


def _counts(words: Sequence[str], match: Match) -> bool:
    """Whether a cue decides how its words are read. A member does only in Chinese, where it marks off a word."""
    cue = match.cue
    return bool(cue.asks or cue.roles & _STRUCTURE or (cue.joins and is_han(words[match.start])))


def _cued(words: Sequence[str], match: Match, *, negated: bool) -> Iterator[Need]:
    cue, span = match.cue, words[match.start : match.end]
    literal = frozenset(_terms(span))
    if cue.asks and all(domain_of(theme) == "stance" for theme in cue.asks):
        stances = {"stance.disliking" if negated and theme == "stance.liking" else theme for theme in cue.asks}
        yield Need("stance", frozenset(), frozenset(map(tag, stances)))
    elif cue.asks:
        # One word of a phrase is no sign of the phrase: "time" of "time zone".
        whole = literal if len(span) == 1 or is_han(span[0]) else frozenset()
        tags, filed = frozenset(map(tag, cue.asks)), frozenset(tag("filed", theme) for theme in cue.asks)
        yield Need("theme", whole, tags, filed, telling=bool(cue.joins), ambiguous="ambiguous" in cue.roles)
    elif literal and cue.roles.isdisjoint(_STRUCTURE):
        yield Need("word", literal)


def _uncued(words: Sequence[str], cues: Sequence[Match], *, personal: bool) -> Iterator[Need]:
    spoken_for = {at for match in cues for at in range(match.start, match.end)}
    free = [at not in spoken_for and bool(keywords(word)) for at, word in enumerate(words)]
    for (is_free, han), group in groupby(range(len(words)), lambda at: (free[at], is_han(words[at]))):
        run = list(group)
        if not is_free:
            continue
        if not han:
            yield from (Need("word", frozenset(terms)) for at in run if (terms := query_terms(words[at])))
        elif len(run) > 1:
            # Where the words of a run end is unknown. Overlapping pairs share a need, so that each word counts once.
            for start in run[:-1:2]:
                yield Need(
                    "word", frozenset(_terms(words[start : min(start + 3, run[-1] + 1)])) or frozenset(words[start])
                )
        else:
            # A lone character may be the rest of a word that a cue has bitten into: 首 of 首都.
            around = [word for word in words[max(run[0] - 1, 0) : run[0] + 2] if is_han(word)]
            alone = [words[run[0]]] if personal or sum(free) == 1 else []
            yield Need("word", frozenset([*_terms(around), *alone]) or frozenset(words[run[0]]))


def _terms(words: Sequence[str]) -> list[str]:
    """The terms of adjacent words. Of Chinese, these are the pairs, since one character says little."""
    if len(words) > 1 and is_han(words[0]):
        return [term for term in query_terms("".join(words)) if len(term) > 1]
    return query_terms(" ".join(words))
