"""Guesses how bytes are to be read. A guess decides what is found; the bytes themselves are never converted."""

import codecs
import re
from collections.abc import Callable
from functools import cache

from hermes_synapse._base.files import sniff_encoding

SAMPLE_SIZE = 4096

_UTF_16 = ("utf-16-le", "utf-16-be")
_LETTER = "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\xff"
# As in "é", "Grün", "ação" and "AÇÃO". Chinese, misread, makes longer runs and mixes the cases.
_WESTERN = re.compile(
    f"(?<![^\0-\x7f])(?:([{_LETTER}](?<=[\xc0-\xff]))|((?<=[A-Za-z])(?:[\xdf-\xff]{{2,3}}|Ç[ÃÕ]|[ÄÖÜ]ß))"
    "|[^\0-\x7f\udc80-\udcff])(?![^\0-\x7f])"
)
_INNER_ASCII = re.compile(rb"([\0-\x7f])[\0-\x7f]{4,}(?=[\0-\x7f])")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile("[^\0-\x7f]")


def wide_encoding(sample: bytes) -> str | None:
    """Which UTF-16 or UTF-32 a file that begins with `sample` is in, if any."""
    encoding, mark = sniff_encoding(sample)
    if not mark:
        if _opens_with_narrow_lines(sample):
            return None
        for wide in ("utf-32-le", "utf-32-be"):
            if len(sample) >= 8 and _share(sample, wide, lambda c: c not in "\0\ufffd") >= 0.9:
                return wide
        # Chinese leaves too few NULs to go by.
        if b"\0" in sample or (len(sample) >= 16 and "\ufffd" in decode(sample, "utf-8", "replace")[0]):
            encoding = _likely_utf_16(sample) or encoding
    return None if encoding == "utf-8" else encoding


def is_clearly_narrow(sample: bytes) -> bool:
    """Whether a sample that is not full is enough to rule out UTF-16 and UTF-32."""
    has_line = len(sample) > 3 and sample.endswith((b"\n", b"\r"))
    return has_line and b"\0" not in sample and not _likely_utf_16(sample)


def decode(data: bytes, encoding: str, errors: str, last: bool = False) -> tuple[str, int]:
    """The text, and how many bytes it stands for: all but a character that is cut short."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    return decoder.decode(data, last), len(data) - len(decoder.getstate()[0])


class LineJudge:
    """Picks the encoding of each line that is not UTF-8. `cues` are the characters that the rules name."""

    def __init__(self, cues: str) -> None:
        self._cues = frozenset(cue for cue in cues if cue >= "\u3000")
        self._previous = "cp1252"

    def encoding_of(self, line: bytes) -> str:
        line = _INNER_ASCII.sub(rb"\1", line)  # Only the neighbours of other bytes are evidence.
        self._previous = max(("cp1252", "utf-8", "gb18030", "cp950"), key=lambda name: self._score(line, name))
        return self._previous

    def _score(self, line: bytes, encoding: str) -> float:
        """About one point for each byte that the encoding makes sense of."""
        text = line.decode(encoding, "surrogateescape")
        undecoded = len(_UNDECODED.findall(text))
        score = 1.25 * (encoding == self._previous)
        if encoding == "cp1252":
            found = _WESTERN.findall(text)
            return score + sum(3.5 if alone else 1.75 * len(run) or 1 for alone, run in found) - 2 * undecoded
        characters = _NOT_ASCII.findall(text)
        score += 3 * sum(map(self._cues.__contains__, characters))
        if encoding == "utf-8":  # seldom valid by chance, and often damaged
            return score + 1.75 * (len("".join(characters).encode(errors="ignore")) - undecoded / 2)
        return score + 2 * sum(map(_common_chinese().__contains__, characters)) - 2 * undecoded


def _opens_with_narrow_lines(sample: bytes) -> bool:
    """Such a file is narrow, however much UTF-16 has been appended to it."""
    opening, nul, _ = sample.partition(b"\0")
    lines = opening[: opening.rfind(b"\n") + 1]
    is_utf_8 = "\ufffd" not in lines.decode(errors="replace")
    return bool(nul) and len(lines) >= 8 and is_utf_8 and is_clearly_narrow(lines)


def _share(sample: bytes, encoding: str, is_ordinary: Callable[[str], bool]) -> float:
    text = decode(sample, encoding, "replace")[0]
    return sum(map(is_ordinary, text)) / max(len(text), 1)


def _likely_utf_16(sample: bytes) -> str | None:
    common = _common_chinese()
    shares = {name: _share(sample, name, lambda c: "\t" <= c <= "\xff" or c in common) for name in _UTF_16}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.85 else None


@cache
def _common_chinese() -> frozenset[str]:
    """Punctuation and the characters in daily use, which GB 2312 and Big5 each list first."""
    high = range(0xA1, 0xFF)
    tables = (
        ("gb2312", (0xA1, 0xA3, *range(0xB0, 0xD8)), high),
        ("big5", (0xA1, *range(0xA4, 0xC6)), (*range(0x40, 0x7F), *high)),
    )
    pairs = ((bytes((lead, trail)), name) for name, leads, trails in tables for lead in leads for trail in trails)
    return frozenset(pair.decode(name, "ignore") for pair, name in pairs)
