"""Users' own patterns, and through them the compiler and scanner against `re` and RE2."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_synapse import InputError, LimitError
from hermes_synapse.privacy import Redactor
from tests.support.platforms import import_unportable

pytestmark = pytest.mark.native

BUILT_IN = Redactor().kinds
ATOMS = [
    "a",
    "b",
    "A",
    " ",
    "é",
    "密",
    "😀",
    ".",
    "[ab]",
    "[^a]",
    "[b-é]",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    "(?i:a)",
    "(?s:.)",
]
LOOKS = [r"\b", "^", "$", r"\A", r"\Z", "(?=a)", "(?![ab])", "(?<=b)", "(?<!密)"]


def patterns(atoms):
    return st.recursive(
        st.sampled_from(atoms),
        lambda inner: st.one_of(
            st.lists(inner, min_size=2, max_size=4).map("".join),
            st.lists(inner, min_size=2, max_size=3).map(lambda parts: f"({'|'.join(parts)})"),
            st.builds("(?:{}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{1,3}", "{2,}"])),
        ),
        max_leaves=7,
    )


def spans(pattern, text):
    return [found[1:] for found in Redactor(patterns={"x": pattern}, allow=BUILT_IN).scan(text)]


def longest_matches(pattern, text):
    """Leftmost-longest matches, by asking `re` about each start and end."""
    ending = [re.compile(rf"(?:{pattern})(?=(?s:.){{{n}}}\Z)", re.ASCII | re.MULTILINE) for n in range(len(text))]
    found = []
    for start in range(len(text)):
        if not found or start >= found[-1][1]:
            matches = (regex.match(text, start) for regex in ending[: len(text) - start])
            found += [match.span() for match in matches if match][:1]
    return found


@settings(max_examples=150)
@given(patterns(ATOMS + LOOKS), st.sampled_from(ATOMS), patterns(ATOMS + LOOKS), st.randoms())
def test_matches_are_those_of_re(before, atom, after, rng):
    pattern = before + atom + after
    for _ in range(10):
        text = "".join(rng.choices("aaabbA 1é密😀\n\0\ud800", k=9))
        assert spans(pattern, text) == longest_matches(pattern, text)


@pytest.fixture(scope="module")
def re2():
    return import_unportable("re2")


@settings(max_examples=80)
@given(patterns(["a", "b", "[ab]", "[^c]", "密", "[ab]*"]), st.sampled_from("abc"), st.integers())
def test_long_runs_match_as_in_re2(re2, pattern, last, seed):
    options = re2.Options()
    options.longest_match = True
    text = "".join(random.Random(seed).choices("ab密c", [200, 100, 2, 1], k=3000))
    assert spans(pattern + last, text) == [match.span() for match in re2.finditer(pattern + last, text, options)]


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
        ("(" * 60 + "a" + ")" * 60, "50 deep"),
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
