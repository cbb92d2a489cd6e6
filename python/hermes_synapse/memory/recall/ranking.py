"""Scores facts by how much of a question they meet."""

import math
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from hermes_synapse.memory.facts import index, reading
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.recall.question import ABOUT_OTHERS, Need, Question
from hermes_synapse.memory.settings import MemorySettings

_MOST_NEEDS = 32
_MOST_ROWS = 2**62  # SQLite refuses a larger limit
_WEIGHTS = {"word": 1.0, "theme": 1.0, "minor": 0.4, "stance": 0.3}
# Meeting a need by its theme alone is worth this share of meeting it by its word.
_BY_THEME = 0.85
_BY_COMPOUND = 0.9
# A long request has many words that no fact will hold, and they must not drown the one that a fact does hold.
_MOST_MISSED = 2.0
_SLOT_BONUS = 0.3
_WORDING_BONUS = 0.1
_ABOUT_ANOTHER = 0.5
_LEVELS = {"explicit": 1.0, "deductive": 0.95, "inductive": 0.8}


class Candidate(NamedTuple):
    row: int
    identity: int
    level: str
    domain: str
    confirmed: float
    terms: frozenset[str]


@dataclass(frozen=True)
class Search:
    """One question, asked of the facts in `scope` that have the values in `equal`, up to the row `last_row`."""

    connection: sqlite3.Connection
    settings: MemorySettings
    question: Question
    scope: Scope
    equal: Mapping[str, object]
    last_row: float = math.inf

    def best(self, count: int, *, floor: float, rerank: bool = True) -> list[Fact]:
        """The facts that score at least `floor`, and not far below the best."""
        weights, candidates = self._gather(max(count, self.settings.recall_candidates))
        scores = {each.row: score for each in candidates if (score := self._score(each, weights)) and score >= floor}
        least = self.settings.recall_margin * max(scores.values(), default=0.0)
        boost = 1 + self.settings.domain_boost * rerank
        ranked = [
            (scores[each.row] * (boost if each.domain in self.question.domains else 1), each)
            for each in candidates
            if scores.get(each.row, -1) >= least
        ]
        ranked.sort(key=lambda pair: (pair[0], pair[1].confirmed, pair[1].row), reverse=True)
        answers = {each.row: each for _, each in ranked}
        chosen: dict[int, tuple[int, float]] = {}
        for score, each in ranked:
            if len(chosen) < count and each.identity not in chosen and not self._adds_nothing(each, answers):
                chosen[each.identity] = each.row, score
        facts = reading.load(self.connection, [row for row, _ in chosen.values()])
        return [replace(fact, score=score) for fact, (_, score) in zip(facts, chosen.values(), strict=True)]

    def named(self) -> list[int]:
        """The rows of the facts that the question names beyond doubt. A theme or part of a word is not enough."""
        words = [need for need in self.question.needs if need.role in ("word", "minor")]
        themes = [need for need in self.question.needs if need.role == "theme"]
        stances = [need for need in self.question.needs if need.role == "stance"]
        return [
            each.row
            for each in (self._gather(self.settings.recall_candidates)[1] if words or themes else ())
            if self._has_subject(each)
            and all(each.terms & need.words for need in words)
            and all(each.terms & need.tags for need in stances)
            and all(
                need.is_said_in(each.terms) or (each.terms & self.question.slots and each.terms & need.tags)
                for need in themes
            )
        ]

    def _gather(self, most: int) -> tuple[dict[Need, float], list[Candidate]]:
        """The weight of each need, which is lower for a common one, and up to `most` facts that meet each."""
        needs = self.question.needs
        if len(needs) > _MOST_NEEDS:
            needs = (*needs[: _MOST_NEEDS // 2], *needs[-_MOST_NEEDS // 2 :])
        weights = {need: _WEIGHTS[need.role] for need in needs}
        stances = [need for need in needs if need.role == "stance"]
        found: dict[int, Candidate] = {}
        common = []
        for need in [need for need in needs if need.role != "stance"] or stances:
            holders = list(self._holders([need.sought | (self.question.slots if need.tags else set())], most))
            found.update((each.row, each) for each in holders)
            weights[need] /= 1 + math.log(len(holders) or 1) / 10
            common += [need] if len(holders) == most else []
        # Of a common need only the newest holders were read. An older fact is reached by what sets it apart.
        narrower = [[sure] for need in common if need.tags for sure in (need.words, need.filed) if sure]
        narrower += [[self.question.slots]] if common and self.question.slots else []
        for together in dict.fromkeys([tuple(common), (*common, *stances)]) if common else ():
            narrower += [[need.sought for need in together]] if len(together) > 1 else []
        found.update((each.row, each) for groups in narrower for each in self._holders(groups, most))
        return weights, list(found.values())

    def _holders(self, groups: Collection[Collection[str]], most: int) -> Iterator[Candidate]:
        condition, parameters = within(self.scope, **self.equal)
        query = f"""SELECT row, identity, level, domain, confirmed, facts.terms
            FROM {index.TABLE} CROSS JOIN facts ON row = {index.TABLE}.rowid
            WHERE {index.TABLE} MATCH ? AND {condition} AND +row <= ? ORDER BY {index.TABLE}.rowid DESC LIMIT ?"""
        arguments = [index.expression(self.scope, groups), *parameters, self.last_row, min(most, _MOST_ROWS)]
        for row, identity, level, domain, confirmed, terms in self.connection.execute(query, arguments):
            yield Candidate(row, identity, level, domain, confirmed, frozenset(terms.split()))

    def _score(self, fact: Candidate, weights: Mapping[Need, float]) -> float:
        question, terms = self.question, fact.terms
        in_slot = not terms.isdisjoint(question.slots)
        shares: list[tuple[Need, float]] = []
        met, told = 0.0, False
        for need, weight in weights.items():
            by_word = need.is_said_in(terms)
            share = 1.0 if by_word and need.telling else _share(need, terms, by_word=by_word, in_slot=in_slot)
            shares.append((need, share))
            met += weight * share
            told = told or (by_word and need.telling)
        if not ((told or self._is_meant(shares, in_slot=in_slot)) and self._has_subject(fact)):
            return 0.0
        if question.details and self._lacks_detail(fact):
            return 0.0
        score = met / min(sum(weights.values()), met + _MOST_MISSED) + _SLOT_BONUS * in_slot
        shared = len(terms & question.terms)
        score += _WORDING_BONUS * shared / (len(terms) + len(question.terms) - shared)
        if not (told or in_slot or terms.isdisjoint(ABOUT_OTHERS) or any(need.tags & ABOUT_OTHERS for need in weights)):
            score *= _ABOUT_ANOTHER
        return score * _LEVELS[fact.level]

    def _is_meant(self, shares: Collection[tuple[Need, float]], *, in_slot: bool) -> bool:
        """Whether a fact that has none of the question's telling words answers it by its theme or its stance."""
        met = [need for need, share in shares if share and need.role != "stance"]
        unmet = {need.role for need, share in shares if not share} - {"stance"}
        if in_slot or not unmet or (unmet == {"minor"} and any(need.role != "minor" for need in met)):
            return any(share for _, share in shares)
        return any(not need.ambiguous for need in met) and (self.question.personal or "word" not in unmet)

    def _has_subject(self, fact: Candidate) -> bool:
        """A question about the user's sister is not answered by a fact about the user, or about their brother."""
        question, terms = self.question, fact.terms
        if question.kin and terms.isdisjoint(question.kin) and not terms.isdisjoint(question.other_kin):
            return False
        return not question.subjects or not terms.isdisjoint(question.subjects)

    def _lacks_detail(self, fact: Candidate) -> bool:
        """Where the user's mother lives is no answer to when her birthday is. A fact with a figure may be."""
        details = self.question.details
        named = (need.words for need in self.question.needs if need.role == "word" or need.tags & details)
        if not fact.terms.isdisjoint(details.union(*named)):
            return False
        return not any(term[0].isdigit() for term in fact.terms)

    def _adds_nothing(self, fact: Candidate, answers: Mapping[int, Candidate]) -> bool:
        """Whether `fact` is a deduction whose premise is among the `answers`, with as many of the question's words."""
        if fact.level != "deductive":
            return False
        premises = column(self.connection, "SELECT premise FROM fact_premises WHERE fact = ?", fact.row)
        met = [need.words for need in self.question.needs if fact.terms & need.words]
        return any(row in answers and all(answers[row].terms & words for words in met) for row in premises)


def _share(need: Need, terms: frozenset[str], *, by_word: bool, in_slot: bool) -> float:
    """How well a fact with `terms` meets `need`, from 0 to 1, short of holding a telling word."""
    by_theme = not terms.isdisjoint(need.tags)
    if not terms.isdisjoint(need.filed) or (in_slot and (by_theme or need.ambiguous)):
        return 1.0
    if not terms.isdisjoint(need.parts) or (need.compounds and any(term.startswith(need.compounds) for term in terms)):
        return _BY_COMPOUND
    return _BY_THEME if by_word or by_theme else 0.0
