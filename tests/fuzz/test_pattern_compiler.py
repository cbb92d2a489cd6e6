"""Generated and mangled patterns. Each is refused with our own error, or matches as it does in `re` and RE2."""

import os
import random
import re
import warnings

import pytest

from hermes_synapse import InputError
from hermes_synapse.privacy import Redactor
from tests.support.capped import run_capped
from tests.support.platforms import import_unportable

pytestmark = pytest.mark.native

SEED, ROUNDS = int(os.environ.get("FUZZ_SEED", "1")), int(os.environ.get("FUZZ_ROUNDS", "1"))

# RE2 reads these as we do. No letter outside ASCII has a case, which `re.ASCII` would ignore.
ATOMS = [*"abA1 _密😀.", "[ab]", "[^a]", "[0-b]", r"[\d_]", r"\w", r"\W", r"\d", r"\x61", r"\.", "(?i:a)", "(?s:.)"]
LOOKS = [r"\b", r"\B", "^", "$", r"\A", r"\Z", "(?=a)", "(?![ab])", "(?<=b)", "(?<!密)"]
REPEATS = ["*", "+", "?", "{2}", "{0}", "{1,3}", "{2,}"]
SPLINTERS = [
    *"()[]{}|*+?^$\\-,:#<>=! \n\0\ud800\u3000",
    *["(?", "(?i)", "(?x)", "(?x:", "(?-i:", "(?P<n>", "(?#", "[^", "[:", "{,", "{1001}", "{12345678901}", "\\0"],
    *["\\u", "\\U0011", "\\N", "\\1", "\\z"],
]


def generate(rng, atoms, depth=3):
    if not depth or rng.random() < 0.2:
        return rng.choice(atoms)
    parts = [generate(rng, atoms, depth - 1) for _ in range(rng.randint(1, 3))]
    return rng.choice(["".join(parts), f"({'|'.join(parts)})", f"(?:{parts[0]}){rng.choice(REPEATS)}"])


def mangle(rng, pattern):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(pattern))
        pattern = pattern[:at] + rng.choice(["", rng.choice(SPLINTERS)]) + pattern[at + rng.randint(0, 1) :]
    return pattern


def finder(pattern):
    redactor = Redactor(patterns={"x": pattern})
    return lambda text: [(start, end) for kind, start, end in redactor.scan(text) if kind == "x"]


def longest_matches(pattern, text):
    """Leftmost-longest matches, by asking `re` about each start and end."""
    flags, body = re.fullmatch(r"((?:\(\?[a-z]+\))*)(.*)", pattern, re.DOTALL).groups()
    body += "\n" * ("x" in flags)  # ends a comment
    endings = [re.compile(rf"{flags}(?:{body})(?=(?s:.){{{n}}}\Z)", re.ASCII | re.MULTILINE) for n in range(len(text))]
    found = []
    for start in range(len(text)):
        if not found or start >= found[-1][1]:
            matches = (ending.match(text, start) for ending in endings[: len(text) - start])
            found += [match.span() for match in matches if match][:1]
    return found


def compare_with_re(rng, pattern, find):
    for _ in range(8):
        text = "".join(rng.choices("aaabbA 1_密😀\n\0\ud800" + pattern[:12].replace("\r", ""), k=8))
        assert find(text) == longest_matches(pattern, text), (pattern, text)


def test_valid_patterns_match_as_in_re():
    rng = random.Random(SEED)
    for _ in range(40 * ROUNDS):
        pattern = generate(rng, ATOMS + LOOKS) + rng.choice(ATOMS) + generate(rng, ATOMS + LOOKS, 1)
        compare_with_re(rng, pattern, finder(pattern))


def test_long_runs_match_as_in_re2():
    re2, rng = import_unportable("re2"), random.Random(SEED)
    options = re2.Options()
    options.longest_match = True
    for _ in range(25 * ROUNDS):
        pattern = generate(rng, [*ATOMS, "[ab]*", "[^c]+"]) + rng.choice("abc")
        text = "".join(rng.choices("ab密c", [200, 100, 2, 1], k=1500))
        assert finder(pattern)(text) == [match.span() for match in re2.finditer(pattern, text, options)], pattern


def test_mangled_patterns_are_refused_or_match_as_in_re():
    rng = random.Random(SEED)
    compared, complaints = 0, []
    for _ in range(150 * ROUNDS):
        pattern = mangle(rng, generate(rng, ATOMS + LOOKS) + rng.choice(ATOMS))
        try:
            find = finder(pattern)
        except InputError as error:
            complaints.append(str(error))
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                re.compile(pattern)
            except re.error:
                continue  # We take a little more, such as a repeated anchor.
            compare_with_re(rng, pattern, find)
        compared += 1
    assert compared
    assert complaints
    assert [complaint for complaint in complaints if not re.fullmatch(r"pattern 'x': .{10,150}", complaint)] == []


@pytest.mark.slow
def test_swollen_patterns_end_in_bounded_time_and_memory():
    rng = random.Random(SEED)
    patterns = [
        re.sub(
            r"\{2\}|\{1,3\}|\+", lambda _: rng.choice(["{30}", "{0,200}", "{1000}"]), generate(rng, ATOMS + LOOKS, 5)
        )
        * rng.choice([1, 1, 50])
        + "a"
        for _ in range(10 * ROUNDS)
    ]
    code = """
import ast, sys
from hermes_synapse import InputError, Redactor
for pattern in ast.literal_eval(sys.stdin.read()):
    try:
        Redactor(patterns={"x": pattern}).redact("ab" * 500)
    except InputError:
        pass
    print(end=".")
"""
    for start in range(0, len(patterns), 10):
        done = run_capped(code, stdin=ascii(patterns[start : start + 10]), megabytes=400)
        assert (done.stdout, done.stderr) == ("." * 10, "")
