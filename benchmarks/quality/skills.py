"""How near cards come to the truth: on planted procedures, and on the airline tasks of tau-bench (Yao et al. 2024).

Usage: python -m benchmarks.quality.skills DATA_DIR, which holds traces_tau_airline.jsonl.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Row, table
from benchmarks.suite.skills import STRAYS, exact_share
from hermes_synapse import Run, Skills

_TRIALS = 1000


def edit_distance(first, second):
    """Levenshtein's: insertions, deletions and substitutions."""
    row = list(range(len(second) + 1))
    for number, item in enumerate(first, 1):
        above, row = row, [number]
        for place, other in enumerate(second):
            row.append(min(above[place] + (item != other), above[place + 1] + 1, row[place] + 1))
    return row[-1]


def card_steps(runs):
    with Skills(None, min_success_samples=1) as skills:
        skills.record_many(Run("task", steps) for steps in runs)
        return skills.card("task").steps


METHODS = {
    "the card": card_steps,
    "repeat the last success": lambda runs: runs[-1],
    "frequency order": lambda runs: [name for name, _ in Counter(name for run in runs for name in run).most_common()],
}


def airline(folder):
    """Each successful run is left out in turn, and predicted from its task's other successes."""
    successes = defaultdict(list)
    for line in (folder / "traces_tau_airline.jsonl").read_text(encoding="utf-8").splitlines():
        if (run := json.loads(line))["success"]:
            successes[run["task_type"]].append(run["steps"])
    cases = [(runs[:n] + runs[n + 1 :], run) for runs in successes.values() for n, run in enumerate(runs)]
    for least in (1, 2):
        chosen = [(known, left_out) for known, left_out in cases if len(known) >= least]
        for name, method in METHODS.items():
            distance = fmean(edit_distance(method(known), left_out) for known, left_out in chosen)
            yield Row(f"airline, {len(chosen)} runs with {least}+ others: {name}", f"{distance:.2f} edits")


def planted():
    for name, stray in STRAYS.items():
        yield Row(f"planted order exact, strays are {name}", f"{exact_share(_TRIALS, stray):.1%}")


if __name__ == "__main__":
    print(table([*airline(Path(sys.argv[1])), *planted()]))
