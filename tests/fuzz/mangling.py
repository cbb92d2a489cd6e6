"""Damages JSON values and bytes at random, for the harnesses of the readers."""

import json
import os
import random

SEED, ROUNDS = int(os.environ.get("FUZZ_SEED", "1")), float(os.environ.get("FUZZ_ROUNDS", "1"))

_DEEP = "NESTED"
NUMBERS = [0, -1, 1, 2**63 - 1, -(2**63), 0.5, 9.9e10, 1.78e12, 1.78e18, 1e308, -1e308, float("inf"), float("nan")]
TEXTS = [
    *("", " ", "\0", ":", "a:b", "x" * 1010, "x" * 5000, "'\";--", "\u2028", "蕨类", "[", "{}", "[]", "null"),
    *("9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00", "31/02/2026", "1e999", "agent:", "agent:main: :dm: "),
    *("user", "tool", "cron", "telegram", "compression", "message", "deductive", "merged", "\0json:[", "\0json:[{}]"),
    *('{"_branched_from": 1}', "[CONTEXT SUMMARY]", "[PRIOR CONTEXT\n", "[System note:" * 50, "[" * 3000),
]
VALUES = [*NUMBERS, *TEXTS, None, True, False, [], {}, [None], [[]], {"": {}}, [{"type": 7}], 10**400, "\ud800", _DEEP]


def cases(count):
    """A source of chance for each case, so that one does not depend on those before it."""
    return (random.Random(f"{SEED} {number}") for number in range(max(int(count * ROUNDS), 1)))


def mangled(chance, value):
    """A copy in which one field, at any depth, is missing or holds something else."""
    if not (value and isinstance(value, dict | list)):
        return chance.choice(VALUES)
    copy = value.copy()
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    roll = chance.random()
    if roll < 0.1:
        del copy[place]
    else:
        copy[place] = chance.choice(VALUES) if roll < 0.3 else mangled(chance, copy[place])
    return copy


def dumps(chance, value):
    """JSON, with nesting that may be too deep to build as a value."""
    depth = chance.choice([99, 101, 900, 980, 100_000])
    return json.dumps(value).replace(f'"{_DEEP}"', "[" * depth + "]" * depth)


def damaged(chance, data):
    """Cut short, or with a few stretches overwritten or dropped."""
    if chance.random() < 0.3:
        return data[: chance.randrange(len(data) + 1)]
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        start, size = chance.randrange(len(data) + 1), chance.choice([1, 1, 2, 16])
        data[start : start + size] = chance.choice([chance.randbytes(size)] * 3 + [bytes(size), b""])
    return bytes(data)
