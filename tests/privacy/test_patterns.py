"""Users' own patterns. tests/fuzz/test_pattern_compiler.py compares them with `re` and RE2."""

import random
import re

import pytest

from hermes_synapse import InputError, LimitError
from hermes_synapse.privacy import Redactor

pytestmark = pytest.mark.native

BUILT_IN = Redactor().kinds


def spans(pattern, text):
    return [found[1:] for found in Redactor(patterns={"x": pattern}, allow=BUILT_IN).scan(text)]


def test_findings_do_not_change_when_the_sieve_fills_up_and_is_emptied():
    pattern = "[ab]{0,9}a[ab]{9}c"  # far more states than a pattern's sieve has rows
    text = "".join(random.Random(1).choices("abc ", [20, 20, 1, 2], k=600_000))
    assert spans(pattern, text) == [match.span() for match in re.finditer(pattern, text)]


def test_a_pattern_adds_to_the_built_in_rules():
    redactor = Redactor(patterns={"ticket": r"T-[0-9]{6}", "Name": "(?ix) 张三 | jo s[é] # people"})
    assert redactor.redact("T-123456 JOSÉ 张三 a@example.net") == (
        "[REDACTED:ticket] [REDACTED:Name] [REDACTED:Name] [REDACTED:email]"
    )


def test_overlapping_matches_become_one():
    assert Redactor(patterns={"one": "abc", "two": "bcd"}).redact("xabcdx") == "x[REDACTED:one]x"


@pytest.mark.parametrize("pattern", ["[A-Z]{4,}", r"\w+", r"\[.*\]", "(?i)email", r"\bb", ":", "a$", "."])
def test_markers_are_safe_from_patterns(pattern):
    redactor = Redactor(patterns={"mine": pattern})
    once = redactor.redact("AAAA [x] bbb: write to a@example.net a")
    assert "[REDACTED:mine]" in once or pattern == "(?i)email"
    assert redactor.redact(once) == once


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("(a", "has no"),
        ("a)", "has no"),
        ("[a", "ends too early"),
        ("*a", "nothing to repeat"),
        ("[b-a]", "not a range"),
        ("a{3,1}", "below its minimum"),
        (r"(a)\1", "back-references"),
        ("a.*?b", "lazy"),
        ("(?=ab)a", "only one character"),
        (r"\p{L}", "not supported"),
        ("[[:digit:]]", "POSIX"),
        (r"\xZ", "hexadecimal"),
        ("a*", "empty text"),
        ("", "empty text"),
    ],
)
def test_a_bad_pattern_is_named(pattern, complaint):
    with pytest.raises(InputError, match=f"pattern 'mine': .*{complaint}"):
        Redactor(patterns={"mine": pattern})


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [
        ("[ab]*a[ab]{20}", "20,000 states"),
        ("((a{1000}){1000}){1000}", "20,000 states"),
        ("a{1001}", "1,000"),
        ("".join(map(chr, range(0x4E00, 0x4F00))), "127 non-ASCII"),
    ],
)
def test_an_oversized_pattern_names_the_limit(pattern, limit):
    with pytest.raises(LimitError, match=limit):
        Redactor(patterns={"mine": pattern})


@pytest.mark.parametrize("kind", ["", "two words", 'a"b', "a]", "x" * 65, 7])
def test_a_kind_must_fit_in_a_marker(kind):
    with pytest.raises(InputError, match="cannot name a kind"):
        Redactor(patterns={kind: "a"})
