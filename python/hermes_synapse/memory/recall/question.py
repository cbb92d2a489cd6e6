"""Reads a question as the things that an answer should have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from hermes_synapse.memory.domains import Lexicon, Match, domain_of, function_words, is_han, maximal
from hermes_synapse.memory.extraction import asked_slots
from hermes_synapse.memory.extraction.statement import STANCES
from hermes_synapse.memory.facts.index import compounds_with, tag
from hermes_synapse.text.tokens import keywords, query_terms

# A long message has its request at the start or at the end, and something pasted in between.
_EDGE_CHARACTERS = 1000
_MOST_NOUNS = 16
_SHORTEST_PART = 4
_STRUCTURE = frozenset({"filler", "personal", "overview", "negation"})
_CHATTER = frozenset({"small_talk", "filler"})
_VAGUE_SLOTS = STANCES | {"favorite", "setup"}
_PEOPLE = ("partner", "children", "parents", "siblings", "relatives", "friends")
_OTHERS = (*(f"social.{name}" for name in _PEOPLE), "biography.pet")

ABOUT_OTHERS = frozenset(map(tag, _OTHERS))
"""The tags of facts that may be about someone other than the user."""


class Need(NamedTuple):
    """One part of a question. A fact meets it with any of these terms.

    A `minor` word, such as "number" or "go", tells answers apart but makes no fact relevant.
    """

    role: Literal["word", "minor", "theme", "stance"]
    words: frozenset[str]
    tags: frozenset[str] = frozenset()
    filed: frozenset[str] = frozenset()
    telling: bool = True
    """Whether `words` show a fact to be relevant. "Allergic" does; "city" may be asked of any city."""
    ambiguous: bool = False
    phrase: tuple[frozenset[str], ...] = ()
    """In place of `words`, the terms of each word of a phrase. One of them is no sign of it: "time" of "time zone"."""
    parts: frozenset[str] = frozenset()
    """The terms of what its word is made of, if that is a compound."""
    compounds: tuple[str, ...] = ()
    """How the terms begin of the compounds that hold its word."""

    @property
    def sought(self) -> frozenset[str]:
        """The terms to look up."""
        return self.words.union(self.tags, self.parts, *self.phrase[-1:], (f"{start}*" for start in self.compounds))

    def is_said_in(self, terms: frozenset[str]) -> bool:
        """Whether a fact with `terms` has the very word or phrase."""
        if self.phrase:
            return not any(map(terms.isdisjoint, self.phrase))
        return not terms.isdisjoint(self.words)


@dataclass(frozen=True)
class Question:
    needs: tuple[Need, ...]
    terms: frozenset[str]
    slots: frozenset[str]
    """The tags of the slots that it plainly asks for."""
    subjects: frozenset[str]
    """The tags of the relatives and pets that it names."""
    kin: frozenset[str]
    """The tags of the narrow themes among those: brother, of siblings."""
    other_kin: frozenset[str]
    """The tags of the narrow themes beside them: sister."""
    details: frozenset[str]
    """The tags of the details that it asks for and that an answer must have: a birthday, a password."""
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
    unmeant = function_words(words)
    matches = [
        match for match in lexicon.scan(words) if match.end - match.start > 1 or words[match.start] not in unmeant
    ]
    cues = list(maximal(match for match in matches if _counts(words, match)))
    roles = {role for match in matches for role in match.cue.roles}
    # "告诉我" (tell me) holds "我" without making the question personal.
    idle = {at for match in cues if "filler" in match.cue.roles for at in range(match.start + 1, match.end)}
    personal = any("personal" in match.cue.roles and match.start not in idle for match in matches)
    asked = [slot for slot in asked_slots(text) if slot not in _VAGUE_SLOTS]
    slots = frozenset(tag("slot", slot) for slot in asked)

    placed = [
        (words[match.start] if match.end - match.start == 1 else "", need)
        for match in cues
        for need in _cued(words, match, negated="negation" in roles)
    ]
    common = {match.start for match in matches if "common" in match.cue.roles}
    placed += [(word, need) for word, need in _uncued(words, cues, common, personal=personal) if word not in unmeant]
    german = lexicon.has_compounds(words)
    nouns = _nouns(lexicon, text) if german or len(words) == 1 else ()
    needs = [
        _with_compounds(lexicon, need, word, german=german) if word in nouns else need
        for word, need in dict.fromkeys(placed)
    ]
    if slots and not any(need.role == "theme" for need in needs):
        needs.append(Need("theme", frozenset(), slots))
    terms = frozenset(query_terms(text))
    if not needs and terms and all(map(keywords, words)):  # Not a question, but a search for common words.
        needs.append(Need("word", terms))
    joined = {theme for match in maximal(matches) for theme in match.cue.joins}
    kin = {theme for theme in joined if lexicon.broader.get(theme) in _OTHERS}
    families = {lexicon.broader[theme] for theme in kin}
    themes = {theme for match in cues for theme in match.cue.asks}
    chatter = {at for start, end, cue in matches if cue.roles & _CHATTER for at in range(start, end)}
    return Question(
        needs=tuple(dict.fromkeys(needs)),
        terms=terms,
        slots=slots,
        subjects=ABOUT_OTHERS.intersection(map(tag, joined)),
        kin=frozenset(map(tag, kin)),
        other_kin=frozenset(tag(theme) for family in families for theme in lexicon.narrower[family]),
        details=_details(lexicon, needs),
        domains=frozenset(map(domain_of, joined | themes)),
        personal=personal,
        overview="overview" in roles and all(need.role != "word" and not (need.words or need.phrase) for need in needs),
        small_talk=all(at in chatter or word in unmeant or not keywords(word) for at, word in enumerate(words)),
    )


def _details(lexicon: Lexicon, needs: Sequence[Need]) -> frozenset[str]:
    # A longer message may only mention the detail: "a present for my mother's birthday".
    if sum(need.role in ("word", "theme") for need in needs) > 2:
        return frozenset()
    return frozenset(map(tag, lexicon.details)) & {theme for need in needs if not need.ambiguous for theme in need.tags}


def _counts(words: Sequence[str], match: Match) -> bool:
    """Whether a cue decides how its words are read. A member does only in Chinese, where it marks off a word."""
    cue = match.cue
    return bool(
        cue.asks or cue.roles & _STRUCTURE or "minor" in cue.roles or (cue.joins and is_han(words[match.start]))
    )


def _cued(words: Sequence[str], match: Match, *, negated: bool) -> Iterator[Need]:
    cue, span = match.cue, words[match.start : match.end]
    literal = frozenset(_terms(span))
    if cue.asks and all(domain_of(theme) == "stance" for theme in cue.asks):
        stances = {"stance.disliking" if negated and theme == "stance.liking" else theme for theme in cue.asks}
        yield Need("stance", frozenset(), frozenset(map(tag, stances)))
    elif cue.asks:
        tags, filed = frozenset(map(tag, cue.asks)), frozenset(tag("filed", theme) for theme in cue.asks)
        telling = bool(cue.joins) or "telling" in cue.roles
        need = Need("theme", literal, tags, filed, telling=telling, ambiguous="ambiguous" in cue.roles)
        if len(span) > 1 and not is_han(span[0]):
            phrase = tuple(filter(None, (frozenset(query_terms(word)) for word in span)))
            need = need._replace(words=frozenset(), phrase=phrase if telling or len(phrase) > 1 else ())
        yield need
    elif literal and cue.roles.isdisjoint(_STRUCTURE):
        is_minor = "minor" in cue.roles and not cue.joins
        yield Need("minor", literal, telling=False, ambiguous=True) if is_minor else Need("word", literal)


def _nouns(lexicon: Lexicon, text: str) -> set[str]:
    """The words of a German text that may be nouns: all of them, if it has no capitals. Of many, the outermost."""
    capitalised = [word for word in text.split()[1:] if word.lower() != word]
    nouns = lexicon.words(" ".join([*text.split()[:1], *capitalised]) if capitalised else text)
    return {*nouns[: _MOST_NOUNS // 2], *nouns[-_MOST_NOUNS // 2 :]}


def _with_compounds(lexicon: Lexicon, need: Need, word: str, *, german: bool) -> Need:
    """`need`, to be met also by a compound that holds `word`, and by the parts of `word` and their themes."""
    if not (need.telling and need.words and word.isalpha()):
        return need
    if not lexicon.covered([word], "whole"):
        starts = compounds_with(word)
        need = need._replace(compounds=tuple(start for start in starts if german or start != word))
    if need.role != "word":
        return need
    themes = (theme for cue in lexicon.parts(word, sure=german) for theme in cue.asks)
    pieces = lexicon.pieces(word) if german else ()
    parts = (term for term in query_terms(" ".join(pieces)) if len(term) >= _SHORTEST_PART)
    return need._replace(tags=frozenset(map(tag, themes)), parts=frozenset(parts))


def _uncued(
    words: Sequence[str], cues: Sequence[Match], common: set[int], *, personal: bool
) -> Iterator[tuple[str, Need]]:
    """A need for each keyword outside the `cues`, with that word."""
    spoken_for = {at for match in cues for at in range(match.start, match.end)}
    free = [at not in spoken_for and bool(keywords(word)) for at, word in enumerate(words)]
    for (is_free, han), group in groupby(range(len(words)), lambda at: (free[at], is_han(words[at]))):
        run = list(group)
        if not is_free:
            continue
        if not han:
            yield from ((words[at], Need("word", frozenset(terms))) for at in run if (terms := query_terms(words[at])))
        elif len(run) > 1:
            # Where the words of a run end is unknown. Overlapping pairs share a need, so that each word counts once.
            for start in run[:-1:2]:
                pairs = _terms(words[start : min(start + 3, run[-1] + 1)])
                yield words[start], Need("word", frozenset(pairs or words[start]))
        else:
            # A lone character may be the rest of a word that a cue has bitten into: 首 of 首都.
            around = [word for word in words[max(run[0] - 1, 0) : run[0] + 2] if is_han(word)]
            if run[0] in common:
                yield "", Need("minor", frozenset([*_terms(around), words[run[0]]]), telling=False, ambiguous=True)
                continue
            alone = [words[run[0]]] if personal or sum(free) == 1 else []
            yield words[run[0]], Need("word", frozenset([*_terms(around), *alone]) or frozenset(words[run[0]]))


def _terms(words: Sequence[str]) -> list[str]:
    """The terms of adjacent words. Of Chinese, these are the pairs, since one character says little."""
    if len(words) > 1 and is_han(words[0]):
        return [term for term in query_terms("".join(words)) if len(term) > 1]
    return query_terms(" ".join(words))
