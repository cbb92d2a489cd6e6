"""Learning and recall among many facts."""

import random
import shutil
import tempfile
from dataclasses import replace

from hermes_synapse.memory import Memory, extract_facts
from hermes_synapse.memory.facts.claims import note
from hermes_synapse.memory.facts.model import Draft

from . import Benchmark

OLDEST = "I moved to Braga. I am allergic to walnuts. I use Neovim."
QUESTIONS = {
    "where do I live?": "Braga",
    "do I have any allergies?": "walnuts",
    "which editor do I use?": "Neovim",
    "what do I like?": "I like",
    "when does the server backup run?": "backup",
    "我喜欢喝什么": "tea",
    "What is the capital of France?": None,
}
_THINGS = ("tea", "jazz", "bread", "novels", "server", "backup", "sensor", "report", "garden", "invoice")


def filled(count, path=None):
    """A memory whose oldest facts are OLDEST, under `count` others that share a few words. These skip the rules."""
    chance = random.Random(1)
    (liking,) = extract_facts("I like tea")
    memory = Memory(path)
    memory.observe(OLDEST, time=0)
    with memory._parts.db.write():
        for number in range(count):
            value = f"{chance.choice(_THINGS)} kind{number}"
            claim = note(f"The {value} runs with the {chance.choice(_THINGS)} at site{number % 500}")
            if number % 2:
                claim = replace(liking, text=f"I like {value}", value=value, topic=value)
            memory._parts.ledger.insert(Draft((claim,), "main", "local", "local", 1.0 + number))
    return memory


class ManyFacts(Benchmark):
    params = (1_000, 20_000)
    param_names = ("facts",)

    def setup_cache(self):
        for count in self.params:
            filled(count, f"{count}.db").close()

    def setup(self, count):
        self.folder = tempfile.TemporaryDirectory()
        self.memory = Memory(shutil.copy(f"{count}.db", self.folder.name))

    def teardown(self, _):
        self.memory.close()
        self.folder.cleanup()

    def time_recall(self, _):
        for question in QUESTIONS:
            self.memory.recall(question)

    def time_observe_a_change(self, _):
        self.memory.observe("I moved to Faro")
        self.memory.observe("I moved to Braga")

    def time_card(self, _):
        self.memory.card()

    def peakmem_dream(self, _):
        self.memory.dream(force=True)
