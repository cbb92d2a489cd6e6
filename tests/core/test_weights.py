import itertools
import json
import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError
from hermes_synapse._core.weights import Weights

pytestmark = pytest.mark.native

AGENTS = ["flaky", "b", "c", "d"]
SEEDS = range(20)


class Simulation:
    """Equally fast agents, of which "flaky" fails a share of its attempts. A task is retried until it is done."""

    def __init__(self, seed, policy, seconds):
        self.weights, self.luck, self.turns = Weights(seed=seed), random.Random(seed), itertools.cycle(AGENTS)
        self.pick, self.seconds, self.now = getattr(self, policy), seconds, 0.0

    def round_robin(self, failed):
        return next(self.turns)

    def choosing(self, failed):
        return self.weights.choose("t", AGENTS, self.now, failed)

    def run(self, tasks, failure_rate):
        """Returns the failed attempts, and the flaky agent's share of the finished tasks."""
        failures = finished = 0
        for _ in range(tasks):
            failed, success = set(), False
            while not success:
                agent = self.pick(failed)
                success = agent != "flaky" or self.luck.random() >= failure_rate
                self.now += self.seconds
                self.weights.record("t", agent, success, self.seconds, self.now)
                failed.add(agent)
                failures += not success
            finished += agent == "flaky"
        return failures, finished / tasks


@pytest.mark.parametrize("seconds", [1e-6, 10])
def test_a_failing_agent_loses_its_share_and_earns_it_back(seconds):
    for seed in SEEDS:
        ours, plain = Simulation(seed, "choosing", seconds), Simulation(seed, "round_robin", seconds)
        ours.run(200, 0)  # A good record must not shield it.
        assert ours.run(1000, 0.8)[0] <= plain.run(1000, 0.8)[0] / 3
        ours.run(500, 0)
        assert ours.run(500, 0)[1] >= 0.8 / len(AGENTS)


def test_timing_noise_on_empty_tasks_starves_nobody():
    for seed in SEEDS[:5]:
        weights, luck, counts = Weights(seed=seed), random.Random(seed), Counter()
        weights.record("t", "b", True, 2.0, 0)  # a cold start
        for _ in range(4000):
            agent = weights.choose("t", AGENTS, 0)
            stall = luck.choices([0, 0.005, 0.016, 0.3], [94, 4, 1.5, 0.5])[0]
            weights.record("t", agent, True, luck.lognormvariate(-12, 1) * (20 if agent == "c" else 1) + stall, 0)
            counts[agent] += 1
        assert min(counts[agent] for agent in AGENTS) >= 850


def trained(**outcomes):
    weights = Weights(seed=1, half_life=100)
    for agent, (success, seconds) in outcomes.items():
        for _ in range(40):
            weights.record("t", agent, success, seconds, 0)
    return weights


def test_success_and_speed_strengthen_and_failure_weakens():
    weights = trained(fast=(True, 1), usual=(True, 2), slow=(True, 4), failing=(False, 0))
    strengths = [weights.strength("t", agent, 0) for agent in ("fast", "usual", "new", "slow", "failing")]
    assert strengths == pytest.approx([2.47, 1.23, 1, 0.62, 0.1], rel=0.02)
    assert weights.strength("another type", "failing", 0) == 1


def test_links_fade_to_neutral_and_only_forwards():
    weights = trained(fast=(True, 1), slow=(True, 9), failing=(False, 1))
    for agent in ("fast", "slow", "failing"):
        distances = [abs(weights.strength("t", agent, now) - 1) for now in (-500, 0, 100, 300, 1500)]
        assert distances[0] == distances[1] > distances[2] > distances[3] > 0.001 > distances[4]
    assert weights.strength("t", "failing", 100) == pytest.approx(0.25, rel=0.001)


@pytest.mark.parametrize("copies", [1, 250])
def test_choices_are_in_proportion_to_strength(copies):
    weights = trained(fast=(True, 1), slow=(True, 4), failing=(False, 1))
    agents = ["fast", "slow", "failing", "new"]
    candidates, total = agents * copies, sum(weights.strength("t", agent, 0) for agent in agents)
    counts = Counter(weights.choose("t", candidates, 0) for _ in range(20_000))
    for agent in agents:
        expected = 20_000 * weights.strength("t", agent, 0) / total
        assert counts[agent] == pytest.approx(expected, abs=4 * math.sqrt(expected))


def test_a_choice_among_many_reads_few():
    class Candidates(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            return super().__getitem__(index)

    weights, candidates = Weights(seed=1), Candidates(map(str, range(1000)))
    for _ in range(1000):
        weights.record("t", weights.choose("t", candidates, 0), True, 1, 0)
    assert candidates.reads < 10 * 1000


def test_a_retry_prefers_another_agent_however_weak():
    weights = trained(strong=(True, 1), weak=(False, 1))
    assert {weights.choose("t", ["strong", "weak"], 0, ["strong"]) for _ in range(200)} == {"weak"}
    assert {weights.choose("t", ["strong", "weak"], 0, {"strong", "weak"}) for _ in range(500)} == {"strong", "weak"}


def test_the_seed_decides_the_choices():
    def choices(seed):
        weights = Weights(seed=seed)
        return [weights.choose("t", AGENTS, 0) for _ in range(50)]

    assert choices(-1) == choices(-1) != choices(2)


def test_processes_learn_from_each_others_snapshots():
    here, there = trained(slow=(True, 4)), trained(fast=(True, 1))
    old = there.snapshot(0)
    there.record("t", "fast", True, 1, 1)
    for snapshot in (old, there.snapshot(1), old):
        here.merge(json.loads(json.dumps(snapshot)))
    there.merge(here.snapshot(1))
    assert here.snapshot(1) == there.snapshot(1)
    assert [(link["agent"], link["successes"]) for link in here.snapshot(1)] == [("fast", 41), ("slow", 40)]
    assert here.strength("t", "slow", 1) < 0.4 * here.strength("t", "fast", 1)


@pytest.mark.parametrize(
    "damage",
    [
        {"reliability": 2},
        {"slowness": math.nan},
        {"updated": math.inf},
        {"failures": -1},
        {"agent": 7},
        {"evidence": ""},
    ],
)
def test_a_damaged_snapshot_is_refused_whole(damage):
    (link,), weights = trained(a=(True, 1)).snapshot(0), Weights()
    for bad in (link | damage, {"type": "t", "agent": "a"}, None):
        with pytest.raises(InputError, match="link"):
            weights.merge([link, bad])
    assert len(weights) == 0


def test_bad_arguments_are_refused():
    weights = Weights()
    for call in (
        lambda: Weights(half_life=0),
        lambda: weights.record("t", "a", True, math.nan, 0),
        lambda: weights.record("t", "a", True, 1, math.inf),
        lambda: weights.choose("t", [], 0),
    ):
        with pytest.raises(InputError):
            call()
    with pytest.raises(TypeError, match="str"):
        weights.choose("t", [1, 2], 0)
    assert len(weights) == 0


def test_names_that_come_and_go_do_not_pile_up():
    weights = Weights(half_life=1)
    for now in range(20_000):
        weights.record(f"type-{now // 3}", f"agent-{now}", True, 1, now)
        weights.record("steady", "agent", True, 1, now)
    assert len(weights) == len(weights.snapshot(now)) <= 1024
    assert weights.snapshot(now)[0]["successes"] == 20_000


numbers = st.floats(allow_nan=False, allow_infinity=False)
steps = st.tuples(
    st.sampled_from("xy"), st.sampled_from("abcde"), st.sampled_from([True, True, False, None]), numbers, numbers
)


@given(st.lists(steps, max_size=40), numbers)
def test_any_history_keeps_counts_right_and_strengths_in_range(history, later):
    weights, expected = Weights(), Counter()
    for task_type, agent, success, seconds, now in history:
        if success is None:
            weights.forget(agent, task_type)
            del expected[task_type, agent]
        else:
            weights.record(task_type, agent, success, seconds, now)
            expected[task_type, agent] += 1
    links = weights.snapshot(later)
    assert {(link["type"], link["agent"]): link["successes"] + link["failures"] for link in links} == expected
    assert all(0.1 <= link["strength"] <= 5 for link in links)
    twin = Weights()
    twin.merge(links)
    assert twin.snapshot(later) == links
