"""Recording runs and reading cards, and the planted procedures that the quality measurement and tests share."""

import random

from hermes_synapse import Skills

from . import Benchmark

STRAYS = {
    "new names": lambda rng, _: f"stray-{rng.getrandbits(40):x}",
    "names from the procedure": lambda rng, procedure: rng.choice(procedure),
    "either": lambda rng, procedure: rng.choice([f"stray-{rng.randrange(1000)}", rng.choice(procedure)]),
    "20 other names": lambda rng, _: f"stray-{rng.randrange(20)}",
    "5 other names": lambda rng, _: f"stray-{rng.randrange(5)}",
    "3 other names": lambda rng, _: f"stray-{rng.randrange(3)}",
    "2 other names": lambda rng, _: f"stray-{rng.randrange(2)}",
    "1 other name": lambda *_: "stray",
}


def plant(rng):
    return [f"step-{number}" for number in rng.sample(range(100), rng.randint(6, 12))]


def noisy(procedure, rng, stray=STRAYS["either"]):
    """A run in which each step is dropped with 10% probability, and followed by a stray one with 10%."""
    run = []
    for name in procedure:
        if rng.random() >= 0.1:
            run.append(name)
        if rng.random() < 0.1:
            run.append(stray(rng, procedure))
    return run


def exact_share(trials, stray, seed=0):
    """The share of planted procedures that the card has exactly after five noisy runs."""
    rng, exact = random.Random(seed), 0
    with Skills(None) as skills:
        for trial in range(trials):
            procedure = plant(rng)
            for _ in range(5):
                skills.record(f"task-{trial}", noisy(procedure, rng, stray))
            exact += skills.card(f"task-{trial}").steps == procedure
    return exact / trials


class Recording(Benchmark):
    def setup(self):
        self.rng = random.Random(0)
        self.procedure = plant(self.rng)
        self.skills = Skills(None)
        for _ in range(33):
            self.time_three_runs_and_a_review()

    def teardown(self):
        self.skills.close()

    def time_three_runs_and_a_review(self):
        for _ in range(3):
            self.skills.record("deploy", noisy(self.procedure, self.rng), goal="Deploy the billing service")

    def time_card(self):
        self.skills.card("deploy")

    def time_find(self):
        self.skills.find("please deploy billing")

    def peakmem_1000_runs(self):
        for _ in range(333):
            self.time_three_runs_and_a_review()
