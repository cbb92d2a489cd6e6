"""The periods that a text names, in any of the four languages, and durations such as `24h`."""

import re
import time
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import cache
from typing import NamedTuple

from hermes_synapse._base.times import EARLIEST, from_iso, local_time
from hermes_synapse.errors import InputError
from hermes_synapse.text import _calendar
from hermes_synapse.text._languages import CODES, lines, pairs, section
from hermes_synapse.text.tokens import simplified, tokenize

__all__ = ["Mention", "Period", "find_dates", "parse_since"]


class Period(NamedTuple):
    """Unix seconds, from `start` up to but not including `end`."""

    start: float
    end: float


class Mention(NamedTuple):
    phrase: str
    """As in the text, folded as the tokeniser folds it."""
    periods: tuple[Period, ...]
    """Several when the phrase is ambiguous, as "in May" is; the likeliest first."""
    relative: bool
    """Whether the same words mean another period on another day, as "yesterday" does."""


class _Found(NamedTuple):
    start: int
    end: int
    spans: list[_calendar.Span]
    relative: bool


_Candidate = tuple[str | None, str, re.Pattern[str]]
"""A language, a kind of phrase and its pattern."""

_READ = 4000
"""Characters at the start of a text in which dates are looked for."""

_KINDS = {"date": _calendar.date, "calendar": _calendar.calendar, "ago": _calendar.ago, "span": _calendar.span}
_TABLES = ("month", "season", "weekday", "unit", "count", "day", "back", "step", "years_back")
_DIGITS = {
    "year": r"(?:19|20)\d\d",
    "month_number": "1[0-2]|0?[1-9]",
    "day": r"[12]\d|3[01]|0?[1-9]",
    "count": r"\d{1,4}",
}
_NUMERIC = [
    r"date: (?<![.\d]){year}(?P<mark>[-/.]){month_number}(?P=mark){day}(?:t\d\d)?",
    r"date: {year}-(?=\d\d){month_number}(?!-\d)",
    r"date: (?<![.\d]){day}(?P<mark>[-/.]){month_number}(?P=mark){year}(?!\.\d)",
    r"date: {month_number}/{day}/{year}",
]
_NAME = r"\{([a-z_]+)\}"
_EDGE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"  # Unlike \b, this lets a phrase touch Chinese text.


def _fold(text: str) -> str:
    text = text.casefold()
    return text if text.isascii() else simplified(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


@cache
def _table(code: str | None, name: str) -> dict[str, str]:
    entries = pairs(code, name.replace("_", " ")) if code else {}
    return {_fold(key).replace("_", " "): value for key, value in entries.items()}


@cache
def _cues(code: str | None, name: str) -> frozenset[str]:
    """Words of which a text must hold one for `{name}` to match without digits."""
    return frozenset(max(reversed(tokenize(key)), key=len) for key in _table(code, name))


@cache
def _all_cues() -> frozenset[str]:
    return frozenset().union(*(_cues(code, name) for code in CODES for name in _TABLES))


@cache
def _templates(code: str | None) -> list[tuple[str, str, list[str]]]:
    """The kind of each phrase, its template, and the names in the template that are not optional."""
    templates = []
    for line in lines(code, "dates") if code else _NUMERIC:
        kind, _, template = line.partition(": ")
        required = re.sub(r"\(\?:(?:[^()]|\([^()]*\))*\)", "", template)
        templates.append((kind, template, re.findall(_NAME, required)))
    return templates


@cache
def _pattern(code: str | None, template: str) -> re.Pattern[str]:
    def group(match: re.Match[str]) -> str:
        words = sorted(_table(code, match[1]), key=len, reverse=True)
        return f"(?P<{match[1]}>{'|'.join(filter(None, [_DIGITS.get(match[1]), *words]))})"

    return re.compile(_EDGE + re.sub(_NAME, group, template.replace(" ", " ?" if code == "zh" else " ")) + _EDGE)


def _candidates(text: str) -> Iterator[_Candidate]:
    """The patterns that might match. Compiling them all would take longer than a first brief's whole search."""
    words = set(tokenize(text))
    if words.isdisjoint(_all_cues()) and not re.search(r"\d", text):
        return
    in_digits = {name for name, digits in _DIGITS.items() if re.search(digits, text)}
    for code in (*CODES, None):
        if code == "zh" and text.isascii():
            continue
        present = in_digits | {name for name in _TABLES if not words.isdisjoint(_cues(code, name))}
        for kind, template, required in _templates(code) if present else ():
            if present.issuperset(required):
                yield code, kind, _pattern(code, template)


def _matches(text: str, candidates: Iterable[_Candidate], now: datetime) -> Iterator[_Found]:
    for code, kind, pattern in candidates:
        for match in pattern.finditer(text):
            named = {name: word for name, word in match.groupdict().items() if word and name != "mark"}
            values = {name: _table(code, name).get(word, word) for name, word in named.items()}
            unit = values.pop("unit", "day")
            parts = {name.removesuffix("_number"): int(value) for name, value in values.items()}
            try:
                spans = _KINDS[kind](now, parts, unit)
            except (ValueError, OverflowError):  # 31 April; 9999 years ago
                continue
            if spans:
                yield _Found(match.start(), match.end(), spans, kind != "date" or "years_back" in parts)


def _longest(found: list[_Found]) -> list[_Found]:
    """Of matches that overlap, the one that reaches furthest and then the longest. Equal ones pool their readings."""
    kept: list[_Found] = []
    for match in sorted(found, key=lambda match: (-match.end, match.start)):
        if not kept or match.end <= kept[-1].start:
            kept.append(match)
        elif match[:2] == kept[-1][:2]:
            kept[-1].spans.extend(span for span in match.spans if span not in kept[-1].spans)
    return kept[::-1]


@cache
def _links(name: str) -> tuple[str, ...]:
    return tuple(_fold(word).replace("_", " ") for code in CODES for word in section(code, name))


def _follows(text: str, match: _Found, name: str) -> bool:
    """Whether a word of the section `name` stands just before the match, or opens it."""
    before = text[max(match.start - 12, 0) : match.start].rstrip()
    return before.endswith(_links(name)) or text.startswith(_links(name), match.start)


def _linked(text: str, found: list[_Found], now: datetime) -> list[_Found]:
    """Joins "from Monday to Friday", and runs "since Monday" up to the present."""
    linked: list[_Found] = []
    for match in found:
        gap = text[linked[-1].end : match.start].strip() if linked else ""
        if linked and (gap in _links("until") or (len(gap) <= 3 and _follows(text, linked[-1], "between"))):
            first = linked[-1]
            starts = [start for start, _ in first.spans]
            spans = [(max(s for s in starts if s < end), end) for _, end in match.spans if min(starts) < end]
            if spans:
                linked[-1] = _Found(first.start, match.end, spans, first.relative or match.relative)
                continue
        if _follows(text, match, "since"):
            start, end = match.spans[0]
            match = match._replace(spans=[(start, max(end, now))])
        linked.append(match)
    return linked


def find_dates(text: str, now: float | None = None, zone: tzinfo | None = None) -> list[Mention]:
    """The dates and periods that `text` names, in order. Days begin in `zone`, by default the machine's."""
    text = " ".join(_fold(text[:_READ]).split())
    if not (candidates := list(_candidates(text))):
        return []
    # With no zone this is a wall-clock time, so each date gets the daylight saving of its own day.
    today = local_time(time.time() if now is None else now, zone).replace(tzinfo=zone)
    mentions = []
    for start, end, spans, relative in _linked(text, _longest(list(_matches(text, candidates, today))), today):
        try:
            periods = tuple(Period(first.timestamp(), last.timestamp()) for first, last in spans)
        except (OSError, ValueError, OverflowError):  # Windows knows no local time before 1970.
            continue
        mentions.append(Mention(text[start:end].strip(), periods, relative))
    return mentions


@cache
def _units() -> dict[str, int]:
    short = {"m": "minute", "min": "minute", "mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour", "d": "day"}
    short |= {"w": "week", "mo": "month", "y": "year", "个月": "month", "个小时": "hour"}
    names = short | {word: unit for code in CODES for word, unit in _table(code, "unit").items() if unit != "weekend"}
    seconds = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
    return seconds | {word: _calendar.SECONDS[unit] for word, unit in names.items()}


def _duration(text: str) -> float | None:
    """The seconds in `24h`, `1h30m`, `2 weeks` or `3天`. A month is 30 days and a year 365."""
    pieces = re.split(r"(\d{1,12}(?:[.,]\d{1,6})?)", _fold(text))
    units = [_units().get(unit.strip()) for unit in pieces[2::2]]
    if pieces[0].strip() or not units or None in units:
        return None
    return sum(float(count.replace(",", ".")) * (unit or 0) for count, unit in zip(pieces[1::2], units, strict=True))


def parse_since(text: str, now: float | None = None, zone: tzinfo | None = None) -> float:
    """Unix seconds for a duration before `now`, an ISO time, or the start of a period such as `yesterday`."""
    now = time.time() if now is None else now
    if (seconds := _duration(text.strip().removesuffix(" ago"))) is not None:
        return max(now - seconds, EARLIEST)
    if re.match(r"\s*\d{4}-\d\d-\d\d[Tt ]\d", text):
        try:
            moment = from_iso(text)
            return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(f"{text!r} is not a valid time: {error}") from None
    # A month or a year alone counts as a date only after such a word. Every word must belong to the phrase.
    for since in ("", *_links("since")):
        for mention in find_dates(f"{since} {text}", now, zone):
            if set(tokenize(text)) <= set(tokenize(mention.phrase)):
                return mention.periods[0].start
    raise InputError(f"{text!r} is not a duration such as 24h or 7d, nor a date such as 2024-05-01 or yesterday")
