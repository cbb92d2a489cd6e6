"""How often `Memory.recall` and `Memory.proactive` give the fact that a question calls for, and how often a wrong one.

python -m benchmarks.quality.facts [--misses]

The cases beside this file are model-labelled: those that recall was tuned on and, apart from them, those held out.
Each `[person]` has a memory of their own. A line is `what they said => a question or request that calls for it`, or
`=> one that nothing they said answers`. What teaches nothing through `observe` is kept with `remember`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Row, table
from hermes_synapse.memory import Memory

TUNED = Path(__file__).with_name("fact_cases") / "tuned"
HELD_OUT = TUNED.with_name("held_out")
LANGUAGES = ("en", "zh", "pt", "de")


class Outcome(NamedTuple):
    said: str
    """Empty if nothing answers the question."""
    question: str
    recalled: list[tuple[str, bool]]
    """The text of each fact, and whether it comes from `said`."""
    offered: list[tuple[str, bool]]

    @property
    def found(self) -> bool:
        return any(right for _, right in self.recalled)


def people(language: str, folder: Path = TUNED) -> list[list[tuple[str, str]]]:
    """For each person, what they said and the question for it."""
    found: list[list[tuple[str, str]]] = []
    for line in (folder / f"{language}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            found.append([])
        elif line and not line.startswith("#"):
            said, question = line.split("=>")
            found[-1].append((said.strip(), question.strip()))
    return found


def outcomes(language: str, folder: Path = TUNED) -> Iterator[Outcome]:
    for cases in people(language, folder):
        with Memory(None) as memory:
            taught = {
                said: {fact.id for fact in memory.observe(said) or [memory.remember(said)]} for said, _ in cases if said
            }
            for number, (said, question) in enumerate(cases):
                answers = memory.recall(question, k=5), memory.proactive(question, session=str(number))
                marked = ([(fact.text, fact.id in taught.get(said, ())) for fact in facts] for facts in answers)
                yield Outcome(said, question, *marked)


def case_rows(folder: Path = TUNED) -> Iterator[Row]:
    for language in LANGUAGES:
        asked = list(outcomes(language, folder))
        answerable, others = [each for each in asked if each.said], [each for each in asked if not each.said]
        shares = {
            "in the top 5": [each.found for each in answerable],
            "first": [any(right for _, right in each.recalled[:1]) for each in answerable],
            "offered": [any(right for _, right in each.offered) for each in answerable],
            "unanswerable, but recalls": [bool(each.recalled) for each in others],
            "unanswerable, but offers": [bool(each.offered) for each in others],
        }
        for name, hits in shares.items():
            yield Row(f"{language}: {name}", f"{sum(hits) / len(hits):.0%} ({sum(hits)} of {len(hits)})")
        beside = sum(not right for each in answerable for _, right in each.recalled)
        yield Row(f"{language}: other facts in an answer", f"{beside / len(answerable):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list the tuned cases that come out wrong")
    arguments = parser.parse_args()
    print(f"Model-labelled, held out: the estimate for new questions\n\n{table(list(case_rows(HELD_OUT)))}\n")
    print(f"Model-labelled, tuned on: a guard against regressions\n\n{table(list(case_rows()))}")
    for language in LANGUAGES if arguments.misses else ():
        for each in outcomes(language):
            if not each.found if each.said else each.recalled:
                print(f"{language}: {each.said} => {each.question} {[text for text, _ in each.recalled]}")


if __name__ == "__main__":
    main()
