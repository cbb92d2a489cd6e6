"""The synaptic weights, whose cost per task should not grow with the number of agents."""

from hermes_synapse._core.weights import Weights

from . import Benchmark


class Links(Benchmark):
    params = (4, 1000)
    param_names = ("agents",)

    def setup(self, agents):
        self.weights = Weights(seed=1)
        self.agents = [f"agent-{number}" for number in range(agents)]
        for agent in self.agents:
            self.weights.record("review", agent, True, 1.0, 0.0)

    def time_1000_choices_and_outcomes(self, agents):
        for _ in range(1000):
            agent = self.weights.choose("review", self.agents, 1.0)
            self.weights.record("review", agent, agent != "agent-0", 1.0, 1.0)

    def time_snapshot_and_merge(self, agents):
        Weights().merge(self.weights.snapshot(1.0))

    peakmem_1000_choices_and_outcomes = time_1000_choices_and_outcomes
