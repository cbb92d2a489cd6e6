"""The top 10 by Jaccard × decay against Python sets and SciPy, and what the ranker costs."""

import heapq
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.measure import Row, at_least, best_times, duration
from benchmarks.suite.scoring import DAY, NOW, columns, keyword_index, messages, queries, scattered_times
from hermes_synapse.text.ranking import History
from hermes_synapse.text.tokens import joined_terms, keywords

TEXTS = 100_000
HALF_LIFE = 7 * DAY


def with_sets(texts, times):
    documents = [set(keywords(text)) for text in texts]

    def top(query):
        words = set(keywords(query))
        scores = (
            (shared / (len(words) + len(document) - shared) * 0.5 ** ((NOW - time) / HALF_LIFE), row)
            for row, (document, time) in enumerate(zip(documents, times, strict=True))
            if (shared := len(words & document))
        )
        return [row for _, row in heapq.nlargest(10, scores)]

    return top


def with_scipy(texts, times):
    numbers = {}
    documents = [{numbers.setdefault(word, len(numbers)) for word in keywords(text)} for text in texts]
    sizes = np.array([len(document) for document in documents])
    cells = [number for document in documents for number in document]
    matrix = sparse.csr_matrix((np.ones(len(cells), np.float32), cells, np.append(0, sizes.cumsum())))
    times = np.array(times)

    def top(query):
        words = set(keywords(query))
        vector = np.zeros(len(numbers), np.float32)
        vector[[numbers[word] for word in words if word in numbers]] = 1
        shared = matrix @ vector
        scores = shared / (len(words) + sizes - shared) * np.exp2((times - NOW) / HALF_LIFE)
        best = np.argpartition(-scores, 10)[:10]
        return [row for row in best[np.argsort(-scores[best])].tolist() if scores[row]]

    return top


def each(call, asked):
    return lambda: [call(query) for query in asked]


def jaccard_rows(texts, asked):
    times = scattered_times(TEXTS)
    index = keyword_index(texts, times)
    contenders = {
        "ours": each(lambda query: [row for row, _ in index.top(query, now=NOW, half_life=HALF_LIFE)], asked),
        "sets": each(with_sets(texts, times), asked),
        "scipy": each(with_scipy(texts, times), asked),
    }
    assert contenders["ours"]() == contenders["sets"]() == contenders["scipy"]()
    best = {name: seconds / len(asked) for name, seconds in best_times(5, **contenders).items()}
    for rival, name, target in (("sets", "Python sets", 200), ("scipy", "a SciPy sparse product", 10)):
        detail = f"{duration(best['ours'])} against {duration(best[rival])}"
        work = f"top 10 of {TEXTS:,} texts by Jaccard × decay, over {name}"
        yield at_least(work, best[rival] / best["ours"], target, detail=detail)


def rows():
    texts, asked = messages(TEXTS), queries(30)
    yield from jaccard_rows(texts, asked)

    build = partial(History, texts, **columns(TEXTS))
    rank = partial(build().rank, now=NOW)
    best = best_times(
        5,
        terms=lambda: joined_terms(texts),
        build=build,
        rank=each(rank, asked),
        dated=each(rank, [f"What did Ana say last month? {query}" for query in asked]),
    )
    yield Row(f"search terms of {TEXTS:,} messages", duration(best["terms"]))
    yield Row("indexing them as a history", duration(best["build"]))
    yield Row("ranking that history", duration(best["rank"] / len(asked)))
    yield Row("the same with a speaker and a month in the query", duration(best["dated"] / len(asked)))
