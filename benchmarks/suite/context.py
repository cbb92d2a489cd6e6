"""Following topics, and saving and restoring checkpoints."""

import tempfile

from hermes_synapse import Checkpoints, TopicTracker

from . import Benchmark

_TURNS = (
    "How do I set up the nginx reverse proxy?",
    "Does the proxy need a certificate of its own?",
    "Outra coisa: qual é uma boa receita de lasanha?",
    "Kann ich die Lasagne am Vortag backen?",
    "下个月去杭州出差，帮我订一张火车票",
)


class Topics(Benchmark):
    params = ("cues", "jaccard")
    param_names = ("scorer",)

    def setup(self, scorer):
        self.tracker = TopicTracker(scorer=scorer)
        self.time_a_hundred_turns(scorer)

    def time_a_hundred_turns(self, _):
        for number in range(100):
            self.tracker.process(f"{_TURNS[number % len(_TURNS)]} {number}", time=60.0 * number)

    peakmem_a_hundred_turns = time_a_hundred_turns


class SavedConversation(Benchmark):
    """Fifty saves of a conversation, each with ten more messages."""

    def setup(self):
        self.folder = tempfile.TemporaryDirectory()
        self.checkpoints = Checkpoints(self.folder.name)
        self.messages = [{"role": "user", "text": f"{_TURNS[n % len(_TURNS)]} {n}"} for n in range(500)]
        for count in range(10, 501, 10):
            self.checkpoints.save("restored", {"messages": self.messages[:count]})
        self.checkpoints.save("saved", {"messages": self.messages})

    def teardown(self):
        self.folder.cleanup()

    def time_save_a_changed_message(self):
        self.messages[-1]["text"] += "."
        self.checkpoints.save("saved", {"messages": self.messages})

    def time_restore(self):
        self.checkpoints.restore("restored")

    peakmem_restore = time_restore
