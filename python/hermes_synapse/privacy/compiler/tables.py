"""Compiles rules into the bytes that csrc/filter/automaton.c loads."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.privacy.compiler.alphabet import Alphabet
from hermes_synapse.privacy.compiler.dfa import Row, determinise
from hermes_synapse.privacy.compiler.nfa import Budget, Nfa, character_sets
from hermes_synapse.privacy.compiler.packing import pack
from hermes_synapse.privacy.compiler.prefilter import build_prefilter
from hermes_synapse.privacy.compiler.syntax import Node, Ranges, parse

SEARCH = "search"
MAX_PATTERN_STATES = 20_000
MAX_LENGTH = 100_000
REMOVALS = ("nothing", "match", "grown", "before", "attempt")

_NONE = 0xFFFF
_MAX_GUARDS = 7
_ESCAPE_ENDINGS = b"0123456789abcdefABCDEFnrtm"  # see syn_symbol_before
_RULE = struct.Struct(f"<3H{_MAX_GUARDS}H32s16s")


@dataclass(frozen=True)
class Rule:
    """See `syn_rule` in csrc/filter/automaton.h."""

    pattern: Node
    mode: str = SEARCH
    kind: str | None = None
    removes: str = "match"
    then: str | None = None
    unless: tuple[str, ...] = ()
    check: str = ""
    back: Ranges = ()

    @property
    def spares(self) -> bool:
        return self.removes == "nothing" and self.then is None


def compile_pattern(kind: str, pattern: str) -> bytes:
    """The tables for one pattern of a user's."""
    if len(pattern) > MAX_LENGTH:
        raise LimitError(f"it is longer than {MAX_LENGTH:,} characters; split it in two")
    return compile_rules([Rule(parse(pattern), kind=kind)], [kind], MAX_PATTERN_STATES, built_in=False)


def compile_rules(rules: Sequence[Rule], kinds: Sequence[str], max_states: int, *, built_in: bool) -> bytes:
    alphabet = Alphabet(ranges for rule in rules for ranges in (rule.back, *character_sets(rule.pattern)))
    nfa = Nfa(alphabet, Budget(max_states))
    modes = list(dict.fromkeys([SEARCH, *(rule.mode for rule in rules)]))
    spares = {n for n, rule in enumerate(rules) if rule.spares}
    starts = [
        nfa.add_mode({n: rule.pattern for n, rule in enumerate(rules) if rule.mode == mode}, spares) for mode in modes
    ]
    if any(thread.matched for thread in nfa.threads(starts[0])):
        raise InputError("it matches the empty text")
    dfa = determinise(nfa, starts)
    packed = pack(dfa, alphabet)
    later_starts = [dfa.starts[modes.index(mode)] for mode in {rule.then for rule in rules if rule.then}]

    def record(rule: Rule) -> bytes:
        kind = _NONE if rule.kind is None else kinds.index(rule.kind)
        then = _NONE if rule.then is None else modes.index(rule.then)
        back = sum(1 << symbol for symbol in alphabet.symbols(alphabet.masks[rule.back])).to_bytes(32, "little")
        guards = [modes.index(guard) for guard in rule.unless] + [0] * (_MAX_GUARDS - len(rule.unless))
        return _RULE.pack(kind, then, REMOVALS.index(rule.removes), *guards, back, rule.check.encode())

    ranges = b"".join(struct.pack("<I", first << 8 | symbol) for first, symbol in alphabet.wide_ranges)
    body = b"".join(
        [
            build_prefilter(nfa, starts[0]),
            ranges,
            packed.targets,
            packed.starts,
            *map(record, rules),
            bytes(alphabet.class_of_symbol).ljust(256, b"\0"),
            _stand_ins(later_starts, alphabet).ljust(256, b"\0"),
            packed.groupings,
        ]
    )
    counts = (len(rules), len(kinds), len(modes), len(ranges) // 4, len(packed.targets) // 4, packed.grouping_count)
    return struct.pack("<4s10I4x", b"DFA2", len(body), built_in, packed.stopping, packed.accepting, *counts) + body


def _stand_ins(starts: list[Row], alphabet: Alphabet) -> bytes:
    """For each symbol, the first class after which all these modes start as they do after the symbol."""
    first: dict[tuple[int, ...], int] = {}
    stand_ins = bytes(
        first.setdefault(tuple(sum(state for mask, state in row if mask >> number & 1) for row in starts), number)
        for number in alphabet.class_of_symbol
    )
    # The end of an escape sequence counts as white space, which the sieve cannot see.
    if len({stand_ins[symbol] for symbol in _ESCAPE_ENDINGS + b" \n"}) > 1:
        raise InputError("a mode that `then` leads to must start alike after a letter, a digit and white space")
    return stand_ins
