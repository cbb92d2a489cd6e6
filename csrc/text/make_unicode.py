"""Writes unicode_ranges.inc from Python's Unicode data: python csrc/text/make_unicode.py

The result is committed, so that every Python and every platform cuts a text into the same words. When it changes,
raise `_RULES` in text/tokens.py, which makes stores rebuild their indexes.
"""

import sys
import textwrap
import unicodedata
from pathlib import Path

# Scripts that put no space between words (or, in Korean, before a particle): Thai and Lao, Myanmar, Khmer, the
# iteration mark and zero, kana, Han, Hangul.
UNSPACED = [
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x3007),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7A3),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
]
# Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks are letters of their scripts.
ACCENTS = [(0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0x20D0, 0x20FF)]
ACCENTS += [(0xFE00, 0xFE0F), (0xFE20, 0xFE2F), (0xE0100, 0xE01EF)]
INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff"
# Letters that Unicode does not decompose, although people type them without the stroke.
STROKED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "ł": "l", "ı": "i", "þ": "th"})


def within(char, ranges):
    return any(first <= ord(char) <= last for first, last in ranges)


def is_letter(char):
    return unicodedata.category(char)[0] in "LM" or unicodedata.category(char) in ("Nd", "Nl")


def is_accent(char):
    return unicodedata.category(char)[0] == "M" and within(char, ACCENTS)


def fold(char):
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    return unicodedata.normalize("NFC", "".join(c for c in plain if not is_accent(c)).translate(STROKED))


def rules(char):
    """The (kind, value) pairs that would each describe `char`."""
    if char in INVISIBLE or is_accent(char):
        return {("SKIP", 0)}
    if not is_letter(char) or char == "\u02bc":  # The last is an apostrophe that Unicode files as a letter.
        return {("GAP", 0)}
    folded = fold(char)
    if len(folded) > 1 and folded.isascii() and folded.isalpha() and len(folded) <= 3:
        return {("MANY", int.from_bytes(folded.encode(), "little"))}
    if len(folded) != 1 or not is_letter(folded):
        folded = char.lower() if len(char.lower()) == 1 else char
    shift = ord(folded) - ord(char)
    if within(folded, UNSPACED):
        return {("SIGN", shift)}
    found = {("SHIFT", shift), ("FIXED", ord(folded))}
    if shift in (0, 1):  # Many alphabets alternate capital and small letters.
        found.add(("PAIRS", ord(folded) % 2))
    return found


def ranges():
    """(first, kind, value) of each run of characters that one rule describes. Unassigned ones join the run before."""
    first, shared = 0, {("GAP", 0)}
    for point in range(sys.maxunicode + 1):
        if unicodedata.category(chr(point)) == "Cn":
            continue
        found = rules(chr(point))
        if not shared & found:
            yield first, *max(shared)
            first, shared = point, found
        shared &= found
    yield first, *max(shared)


def source():
    entries = " ".join(f"{{{first:#x},{kind},{value}}}," for first, kind, value in ranges())
    header = f"/* Written by make_unicode.py from Unicode {unicodedata.unidata_version}. Do not edit. */"
    return "\n".join([header, *textwrap.wrap(entries, 120), ""])


if __name__ == "__main__":
    Path(__file__).with_name("unicode_ranges.inc").write_text(source(), encoding="ascii", newline="\n")
