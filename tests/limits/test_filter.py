"""The secret filter at its limits, and past them, with little memory."""

import pytest

from tests.support.capped import run_capped

COMPILE = """
from hermes_synapse import LimitError, Redactor
for pattern, text in {}:
    try:
        print(Redactor(patterns={{"x": pattern}}).redact(text))
    except LimitError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("cases", "limit"),
    [
        ('[("a{%d}" % n, "a" * 1000) for n in (1000, 1001, 10**30)]', "1,000 at most"),
        ('[("(b|a" * n + ")?c" * n, "bc") for n in (100, 101, 10_000)]', "100 deep"),
        ('[("(?x)a".ljust(n), "a") for n in (100_000, 100_001, 10**7)]', "100,000 characters"),
        ('[("".join(map(chr, range(0x4E00, 0x4E00 + n))),) * 2 for n in (127, 128, 1000)]', "127 non-ASCII"),
        pytest.param(
            '[("(a{1000}){19}a{%d}" % n, "a" * (19_000 + n)) for n in (997, 1000)] + [("[ab]*a[ab]{99}", "")]',
            "20,000 states",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["repeats", "groups", "length", "characters", "states"],
)
def test_a_pattern_at_just_past_and_far_past_a_limit(cases, limit):
    at, just_past, far_past = run_capped(COMPILE.format(cases)).stdout.splitlines()
    assert at == "[REDACTED:x]"
    assert limit in just_past
    assert limit in far_past


def test_thousands_of_sets_are_refused_before_they_are_compared():
    cases = '[("(?i)" + "".join(f"[^{chr(0x4E00 + n)}]" for n in range(20_000)), "")]'
    assert "too many different characters" in run_capped(COMPILE.format(cases)).stdout


def test_a_match_is_recognised_within_64_kib_wherever_it_starts():
    code = """
from hermes_synapse import Redactor
scan = Redactor(patterns={"x": "<a*>"}).scan
print([len(scan(" " * at + "<" + "a" * (size - 2) + "> ")) for size in (65_536, 131_073) for at in (0, 65_535)])
"""
    assert run_capped(code, megabytes=64).stdout == "[1, 1, 0, 0]\n"


def test_data_may_nest_100_deep():
    code = """
from hermes_synapse import LimitError, Redactor
for depth in (100, 101, 100_000):
    data = "a@example.net"
    for _ in range(depth):
        data = {"a": data}
    try:
        print("[REDACTED:email]" in str(Redactor().redact_data(data)))
    except LimitError as error:
        print("100 levels" in str(error))
"""
    assert run_capped(code, megabytes=128).stdout == "True\n" * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("opening", "unit", "encoding"),
    [
        ("", "an ordinary line " * 20 + "pw: Falcon2041\n", "utf-8"),
        ("", "one endless line, 密码是Falcon2041。" + " " * 300, "utf-16"),
        ("", "x" * 2000 + " a senha é Falcon2041 ", "cp1252"),
        ("ghp_", "aB3", "utf-8"),
    ],
    ids=["lines", "one-line", "legacy", "one-secret"],
)
def test_a_file_larger_than_memory_is_streamed(tmp_path, opening, unit, encoding):
    count = 80_000_000 // len((unit * 100).encode(encoding)) * 100
    (tmp_path / "in").write_bytes((opening + unit * count).encode(encoding))
    with (tmp_path / "out").open("wb") as output:
        assert run_capped(["redact", tmp_path / "in"], megabytes=64, stdout=output).returncode == 0
    expected = "[REDACTED:github_token]" if opening else unit.replace("Falcon2041", "[REDACTED:password]") * count
    same = (tmp_path / "out").read_bytes() == expected.encode(encoding)  # or pytest would try to show the difference
    assert same
