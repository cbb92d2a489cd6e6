"""Streams, over-long matches and inputs that would take quadratic time."""

import random
import tracemalloc
from itertools import chain, repeat

import pytest

from hermes_synapse.privacy import Redactor, redact
from tests.support.examples import example, templates

pytestmark = pytest.mark.native

FRAGMENTS = [example(line)[0] for line in templates("secrets.txt") + templates("harmless.txt")]


def cut(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def test_a_cut_after_every_character_changes_nothing():
    redactor = Redactor()
    for text in [*FRAGMENTS, '{"pin": 482193}', "password: [REDACTED:password] [REDACTED:pin] 1234 [RED"]:
        assert "".join(redactor.redact_stream(text)) == redact(text)


@pytest.mark.parametrize("size", [7, 100, 4096, 65_536])
def test_a_long_stream_equals_the_whole_text(size):
    rng = random.Random(size)
    redactor = Redactor(patterns={"word": r"\b[A-Z]{8}\b", "span": "(?s)<.{3,40}>"})
    pieces = rng.choices(FRAGMENTS + [redact(text) for text in FRAGMENTS], k=4000)
    text = "".join(piece + rng.choice(["\n", " ", ""]) for piece in pieces)
    assert "".join(redactor.redact_stream(cut(text, size))) == redactor.redact(text)


def test_a_finished_line_is_not_held_back():
    output = Redactor().redact_stream(iter(["write to a@example.net today\n", "more"]))
    assert next(output) == "write to [REDACTED:email] today\n"


@pytest.mark.parametrize(
    ("opening", "unit", "closing", "expected"),
    [
        ("a ghp_", "aB3", " b", "a [REDACTED:github_token] b"),
        ('{"password": "', "aB3 ", '", "b": 1}', '{"password": "[REDACTED:password]", "b": 1}'),
        ("a {begin:PRIVATE KEY}\n", "{b64:64}\n", "{end:PRIVATE KEY} b", "a [REDACTED:private_key] b"),
    ],
)
@pytest.mark.parametrize("length", [65_000, 130_500, 131_072, 400_000])
def test_a_match_past_the_limit_is_removed_to_its_end(opening, unit, closing, expected, length):
    opening, unit, closing = (example(part)[0] for part in (opening, unit, closing))
    text = opening + unit * (length // len(unit)) + closing
    assert redact(text) == expected
    assert "".join(Redactor().redact_stream(cut(text, 1000))) == expected


@pytest.mark.parametrize("opening", ["", "ghp_", 'password="'])
def test_memory_does_not_grow_with_the_stream(opening):
    stream = Redactor().redact_stream(chain([opening], repeat("aB3" * 10_000, 300)))
    tracemalloc.start()
    try:
        written = sum(map(len, stream))
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    assert written < 40 if opening else written == 9_000_000


# Quadratic work on any of these would run into the test's time limit.
@pytest.mark.parametrize("unit", ["a", "eyJ-", "password=", "a@", "://a:", "mysql ", "[REDACTED:", "key=a-", "1 "])
def test_repetitions_finish(unit):
    once = redact(unit * (1_000_000 // len(unit)))
    assert redact(once) == once


def test_nested_repeats_in_a_pattern_finish():
    text = "a" * 2_000_000
    assert Redactor(patterns={"slow": "([a-z]+-?)+!"}).redact(text) is text
