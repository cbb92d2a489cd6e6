"""How often a later statement replaces the fact that it outdates, and how often one that still holds.

python -m benchmarks.quality.changes [--misses]

The cases beside this file are model-labelled: those that the rules were tuned on and, apart from them, those held
out. A line is `what someone said => what they said later`, under `[changes]` or `[compatible]`. Each pair has a memory
of its own. A pair whose first statement teaches nothing has no fact to replace, and is counted apart.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Row, table
from hermes_synapse.memory import Memory

TUNED = Path(__file__).with_name("change_cases") / "tuned"
HELD_OUT = TUNED.with_name("held_out")
LANGUAGES = ("en", "zh", "pt", "de")


class Outcome(NamedTuple):
    old: str
    new: str
    is_change: bool
    learned: bool
    """Whether `old` taught a fact."""
    replaced: bool


def pairs(language: str, folder: Path = TUNED) -> Iterator[tuple[str, str, bool]]:
    """The earlier statement, the later one, and whether it outdates the earlier."""
    is_change = True
    for line in (folder / f"{language}.txt").read_text("utf-8").splitlines():
        if line in ("[changes]", "[compatible]"):
            is_change = line == "[changes]"
        elif line and not line.startswith("#"):
            old, new = line.split("=>")
            yield old.strip(), new.strip(), is_change


def outcomes(language: str, folder: Path = TUNED) -> Iterator[Outcome]:
    for old, new, is_change in pairs(language, folder):
        with Memory(None) as memory:
            taught = {fact.id for fact in memory.observe(old)}
            memory.observe(new)
            current = {fact.id for fact in memory.facts()}
        yield Outcome(old, new, is_change, bool(taught), not taught <= current)


def case_rows(folder: Path = TUNED) -> Iterator[Row]:
    for language in LANGUAGES:
        tried = list(outcomes(language, folder))
        shares = {
            "changes replaced": [each.replaced for each in tried if each.learned and each.is_change],
            "compatible, but replaced": [each.replaced for each in tried if each.learned and not each.is_change],
            "first statement taught nothing": [not each.learned for each in tried],
        }
        for name, hits in shares.items():
            yield Row(f"{language}: {name}", f"{sum(hits) / len(hits):.0%} ({sum(hits)} of {len(hits)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list the tuned cases that come out wrong")
    arguments = parser.parse_args()
    print(f"Model-labelled, held out: the estimate for new pairs\n\n{table(list(case_rows(HELD_OUT)))}\n")
    print(f"Model-labelled, tuned on: a guard against regressions\n\n{table(list(case_rows()))}")
    for language in LANGUAGES if arguments.misses else ():
        for each in outcomes(language):
            if each.learned and each.replaced != each.is_change:
                print(f"{language} {'kept' if each.is_change else 'replaced'}: {each.old} => {each.new}")


if __name__ == "__main__":
    main()
