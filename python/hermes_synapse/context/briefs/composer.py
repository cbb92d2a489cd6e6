"""Decides what a brief's tokens are spent on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.draft import LATEST, RELEVANT, Draft, Line
from hermes_synapse.context.briefs.excerpts import Passages
from hermes_synapse.context.briefs.history import History
from hermes_synapse.context.briefs.model import Brief, Quote, Section
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens, truncate
from hermes_synapse.text.printing import printable
from hermes_synapse.text.tokens import query_terms, terms

# In tokens.
_SHORTEST_CUT = 6  # less of a text says nothing
_SHORT_TEXT = 80  # is never cut to leave room for others
_SMALL_TURN = 16  # the budget over this is as many matches as could be shown
_LEAST_LATEST = 70  # the latest exchange with its headings

_WEAKEST_MATCH = 0.2  # of the best score
_LATEST_RUN = 4  # turns that are shown before the lesser matches
_MOST_LATEST = 30  # turns, in a brief that has a goal
_MOST_MISSES = 3  # exchanges that do not fit, before the brief counts as full
_MOST_REPEATS = 200  # in a row, before the search for other latest turns ends
_STOCK_ANSWER = 12  # characters; "Yes." means something else after each question


@dataclass(frozen=True)
class BriefSettings:
    """The `brief` block of `synapse.yaml`. What one part leaves of its share goes to the others."""

    tokens: int = 1500
    memory_share: float = 0.4
    latest_share: float = 0.05

    def __post_init__(self) -> None:
        if isinstance(self.tokens, bool) or not hasattr(self.tokens, "__index__") or self.tokens < 0:
            raise InputError(f"a brief's tokens must be a whole number from 0 up, not {self.tokens!r}")
        if min(self.memory_share, self.latest_share) < 0 or self.memory_share + self.latest_share > 1:
            raise InputError("brief.memory_share and brief.latest_share must be from 0 up, and at most 1 together")


class _Entry(NamedTuple):
    text: str
    tokens: int
    terms: frozenset[str]


class Composer:
    """Composes any number of briefs from one history, on any number of threads."""

    def __init__(self, history: History, audience: Audience, redactor: Redactor, settings: BriefSettings) -> None:
        self.history, self.settings = history, settings
        self._audience, self._redactor = audience, redactor
        # The briefs of a batch draw on the same turns and entries again and again.
        self.entry = lru_cache(maxsize=1024)(self._entry)
        self.exchange = lru_cache(maxsize=16384)(self._exchange)
        self.passages = lru_cache(maxsize=256)(Passages)

    def compose(self, query: str | None, sections: Iterable[Section] = ()) -> Brief:
        """The brief for `query`. `sections` are redacted here, and left out if the audience may not read them."""
        readable = [section._replace(title=self.entry(section.title).text) for section in sections]
        readable = list(filter(self._audience.may_read, readable))
        return _Composition(self, self._redactor.redact(query or "").strip(), readable).run()

    def _exchange(self, number: int) -> list[tuple[object, Line]]:
        """The lines of a turn and its partner, each with a key that is equal for duplicates."""
        quote, partner = self.history.exchange(number)
        if partner is None:
            return [(quote.text, _whole_line(quote))]
        return [(_key(quote, partner), _whole_line(quote)), (_key(partner, quote), _whole_line(partner))]

    def _entry(self, text: str) -> _Entry:
        text = printable(self._redactor.redact(text))
        return _Entry(text, count_tokens(text), frozenset(terms(text)))


def _whole_line(quote: Quote) -> Line:
    text = printable(quote.text)
    return Line.of(quote if text is quote.text else quote._replace(text=text))


def _key(quote: Quote, partner: Quote) -> object:
    return (partner.text, quote.text) if quote.role != "user" and len(quote.text) <= _STOCK_ANSWER else quote.text


class _Composition:
    """The making of one brief."""

    def __init__(self, composer: Composer, query: str, sections: Sequence[Section]) -> None:
        self._composer, self._history, self._query = composer, composer.history, query
        self._exchange = composer.exchange
        self._terms = frozenset(query_terms(query))
        self._draft = Draft(int(composer.settings.tokens), sections)
        self._room = self._draft.left
        self._shown: dict[object, int] = {}  # from what was said to the turn that says it
        self._cut: dict[int, Line] = {}  # the whole lines of those that were cut, the worthiest first
        entries: dict[str, tuple[int, int, _Entry]] = {}
        for number, section in enumerate(sections):
            for place, entry in enumerate(map(composer.entry, section.entries)):
                entries.setdefault(entry.text, (number, place, entry))
        entries.pop("", None)
        self._entries = sorted(entries.values(), key=lambda item: -len(item[2].terms & self._terms))

    def run(self) -> Brief:
        """Each part gets its share, in order of worth. Then what is left goes round again."""
        settings, draft, room = self._composer.settings, self._draft, self._room
        if room < _SHORTEST_CUT:
            return Brief()
        matches = self._matches()
        if matches:
            self._add_best(matches[0])
        least = min(room // 3, _LEAST_LATEST) if settings.latest_share else 0
        for_latest = max(int(room * settings.latest_share), least)
        self._add_entries(min(int(room * settings.memory_share), max(draft.left - for_latest, draft.left // 3)))
        self._add_latest(min(for_latest, draft.left), _LATEST_RUN, gather=True)
        self._add_matches(matches[1:])
        self._add_entries(draft.left if self._query else draft.left // 2)
        self._lengthen_cuts(room if matches else room // 3)
        if settings.latest_share or not self._query:
            self._add_latest(draft.left, _MOST_LATEST if self._query else None)
        self._add_entries(draft.left)
        self._lengthen_cuts(room)
        return draft.finish()

    def _matches(self) -> list[int]:
        hits = self._history.search(self._query, self._room // _SMALL_TURN + _MOST_MISSES) if self._query else []
        return [number for number, score in hits if score >= hits[0][1] * _WEAKEST_MATCH]

    def _add_best(self, number: int) -> None:
        """The best match is shown however small the budget is, cut if it must be."""
        for (key, line), parts in zip(self._exchange(number), (3, 6), strict=False):
            most = min(self._allowance(line, parts), self._draft.left - self._draft.overhead(RELEVANT, line))
            if cut := self._fit(line, most):
                self._add(RELEVANT, key, line, cut)

    def _add_matches(self, numbers: Iterable[int]) -> None:
        """Each with its question or answer, or not at all."""
        draft, misses = self._draft, 0
        for number in numbers:
            exchange = self._exchange(number)
            if self._shown.get(exchange[0][0], number) != number:
                continue
            cuts, cost = [], 0
            for key, line in exchange:
                if key not in self._shown and (cut := self._fit(line, self._allowance(line, 8))):
                    cuts.append((key, line, cut))
                    cost += cut.tokens + 1
            if cuts and cost + draft.overhead(RELEVANT, cuts[0][2]) - 1 > draft.left:
                if (misses := misses + 1) == _MOST_MISSES:
                    return
                continue
            for item in cuts:
                self._add(RELEVANT, *item)

    def _allowance(self, line: Line, parts: int) -> int:
        """One of so many parts of the room. A match that is not much longer stays whole: a cut would save little."""
        share = max(self._room // parts, _SHORT_TEXT)
        return line.tokens if line.tokens <= share + _SHORT_TEXT else share

    def _add(self, part: str, key: object, line: Line, cut: Line) -> None:
        if key not in self._shown and self._draft.add(part, cut):
            self._shown[key] = line.quote.number
            if cut is not line:
                self._cut[line.quote.number] = line

    def _lengthen_cuts(self, most: int) -> None:
        draft = self._draft
        for number, line in self._cut.items():
            shown = draft.lines[number].tokens
            tokens = min(shown + draft.left, line.tokens, most)
            if tokens >= min(shown + _SHORTEST_CUT, line.tokens) > shown and (cut := self._fit(line, tokens)):
                draft.replace(cut)

    def _add_latest(self, tokens: int, turns: int | None, gather: bool = False) -> None:
        """With `gather`, turns that are already shown move here, so that the conversation's end reads in one piece."""
        draft = self._draft
        floor, most = draft.left - tokens, max(tokens // 3, _SHORT_TEXT // 2 if gather else _SHORT_TEXT)
        for key, line in islice(self._distinct_latest(), turns):
            available = draft.left - floor - draft.overhead(LATEST, line)
            if available < 0:
                return
            if shown := draft.lines.get(line.quote.number):
                if gather:
                    draft.move_to_latest(shown)
                continue
            # Only the newest turn is cut for lack of room: a stump of an older one is not worth its tokens.
            cut = self._fit(line, most if draft.has_latest else min(most, available))
            if cut is None or cut.tokens > available:
                return
            self._add(LATEST, key, line, cut)

    def _distinct_latest(self) -> Iterator[tuple[object, Line]]:
        repeats = 0
        for number in self._history.latest():
            key, line = self._exchange(number)[0]
            if self._shown.get(key, number) == number:
                repeats = 0
                yield key, line
            elif (repeats := repeats + 1) == _MOST_REPEATS:
                return

    def _add_entries(self, tokens: int) -> None:
        """Whole entries first, then excerpts of long ones, which a later call may replace."""
        draft, waiting = self._draft, []
        floor = draft.left - tokens
        for section, place, entry in self._entries:
            if entry.tokens <= draft.entry_room(section, place) - floor:
                draft.set_entry(section, place, entry.text)
            else:
                waiting.append((section, place, entry))
        self._entries = waiting
        for section, place, entry in waiting:
            room = draft.entry_room(section, place) - floor
            if entry.tokens > _SHORT_TEXT and room >= _SHORT_TEXT // 4:
                draft.set_entry(section, place, self._excerpt(entry.text, room))

    def _fit(self, line: Line, tokens: int) -> Line | None:
        if line.tokens <= tokens:
            return line
        room = tokens - Line.of(line.quote._replace(text="")).tokens
        if room < _SHORTEST_CUT:
            return None
        # On one line, because the indent of further lines would cost tokens of its own.
        text = " ".join(self._excerpt(line.quote.text, room).split())
        return Line.of(line.quote._replace(text=text)) if text else None

    def _excerpt(self, text: str, tokens: int) -> str:
        return self._composer.passages(text).excerpt(self._terms, tokens) if self._terms else truncate(text, tokens)
