"""Reading facts from messages."""

from hermes_synapse.memory.extraction import extract_facts

from . import Benchmark

MESSAGES = {
    "impersonal": [
        "ok, thanks",
        "Run the tests and fix the failing ones.",
        "Wie ist das Wetter?",
        "总结一下这篇文章。",
    ],
    "request": [
        "I need a train from Leeds to York on Friday.",
        "Preciso de um táxi para o aeroporto, me ajuda?",
        "Ich suche ein Restaurant im Zentrum.",
        "我想找一家市中心的餐厅。",
    ],
    "fact": [
        "I'm vegan, so find me a restaurant.",
        "Não gosto de hotéis grandes.",
        "Seit 2020 wohne ich in Köln.",
        "我喜欢用 Python 写脚本，更快，不喜欢重型框架",
    ],
}


def read_all(messages: list[str]) -> None:
    for message in messages:
        extract_facts(message)


class ExtractFacts(Benchmark):
    params = (list(MESSAGES),)
    param_names = ("message",)

    def setup(self, kind: str) -> None:
        self.messages = MESSAGES[kind] * 250
        read_all(MESSAGES[kind])  # Compiles the patterns.

    def time_thousand_messages(self, kind: str) -> None:
        read_all(self.messages)

    peakmem_thousand_messages = time_thousand_messages
