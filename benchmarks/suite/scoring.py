"""The tokeniser, the keyword index and the ranker."""

import random

from hermes_synapse import KeywordIndex, jaccard
from hermes_synapse.text.budget import count_tokens
from hermes_synapse.text.ranking import History
from hermes_synapse.text.tokens import joined_terms, tokenize

from . import Benchmark
from .briefs import sentences

NOW = 1.76e9
DAY = 86400.0


def messages(count):
    return list(sentences(count, 24, seed=1))


def queries(count):
    return list(sentences(count, 12, seed=2))


def scattered_times(count):
    """Within 30 days and in no order, which is the worst case: decay then rules out no block of rows."""
    chance = random.Random(3)
    return [NOW - chance.uniform(0, 30 * DAY) for _ in range(count)]


def keyword_index(texts, times):
    index = KeywordIndex()
    index.add_many(texts, times)
    return index


def columns(count):
    """Two speakers take turns a minute apart, 50 to a session."""
    return {
        "sessions": [n // 50 for n in range(count)],
        "times": [NOW - 60.0 * (count - n) for n in range(count)],
        "speakers": [("Ana", "Rui")[n % 2] for n in range(count)],
    }


class Words(Benchmark):
    params = ("English", "Portuguese", "Chinese")
    param_names = ("language",)

    def setup(self, language):
        self.text = {
            "English": "The garden gate is broken, so please call the carpenter before the weekend. ",
            "Portuguese": "O portão do jardim está partido, por isso liga ao carpinteiro até sábado. ",
            "Chinese": "花园的门坏了，请在周末之前给木匠打电话，顺便部署redis缓存。",
        }[language] * 3
        self.texts = [self.text] * 1000

    def time_tokenize(self, language):
        tokenize(self.text)

    def time_jaccard(self, language):
        jaccard(self.text, self.text)

    def time_count_tokens(self, language):
        count_tokens(self.text)

    def time_terms_of_1000(self, language):
        joined_terms(self.texts)


class Indexes(Benchmark):
    params = (1_000, 100_000)
    param_names = ("texts",)

    def setup_cache(self):
        return messages(max(self.params))

    def setup(self, texts, count):
        self.texts, self.times, self.columns = texts[:count], scattered_times(count), columns(count)
        self.queries = queries(100)
        self.index = keyword_index(self.texts, self.times)
        self.history = History(self.texts, **self.columns)

    def time_add_many(self, *_):
        keyword_index(self.texts, self.times)

    def time_100_jaccard_tops(self, *_):
        for query in self.queries:
            self.index.top(query, now=NOW, half_life=7 * DAY)

    def time_100_bm25_tops(self, *_):
        for query in self.queries:
            self.index.top(query, method="bm25")

    def time_index_history(self, *_):
        History(self.texts, **self.columns)

    def time_100_rankings(self, *_):
        for query in self.queries:
            self.history.rank(query, now=NOW)

    peakmem_100_rankings = time_100_rankings
