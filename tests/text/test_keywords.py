import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest

from hermes_synapse import InputError, KeywordIndex, jaccard
from hermes_synapse.text.tokens import keywords

pytestmark = pytest.mark.native


def plain_jaccard(query, documents):
    return [len(set(query) & set(words)) / len(set(query) | set(words)) for words in documents]


def plain_bm25(query, documents):
    mean = sum(map(len, documents)) / len(documents)
    scores = [0.0] * len(documents)
    for word in set(query):
        holders = sum(word in words for words in documents)
        rarity = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        for row, words in enumerate(documents):
            count = words.count(word)
            scores[row] += rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(words) / mean))
    return scores


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(4)
    words = [f"w{n}" for n in range(200)] + ["the", "杭州", "longwordlongword1", "longwordlongword2"]
    texts = [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(9000)]
    times = [row + rng.uniform(-500, 500) for row in range(len(texts))]
    index = KeywordIndex()
    for text, time in zip(texts[:100], times, strict=False):
        index.add(text, time=time)
    assert index.add_many(texts[100:], times[100:]) == range(100, 9000)
    return index, [keywords(text) for text in texts], times


@pytest.mark.parametrize("half_life", [None, 100.0, 20_000.0])
@pytest.mark.parametrize(("method", "oracle"), [("jaccard", plain_jaccard), ("bm25", plain_bm25)])
@pytest.mark.parametrize("query", ["w1", "w2 w3 w3 the unknown 杭州", "longwordlongword2 w7"])
def test_scores_and_top_agree_with_the_formula(corpus, query, method, oracle, half_life):
    index, documents, times = corpus
    decays = [0.5 ** (max(8800 - time, 0) / (half_life or math.inf)) for time in times]
    expected = [score * decay for score, decay in zip(oracle(keywords(query), documents), decays, strict=True)]
    scores = index.scores(query, now=8800, half_life=half_life, method=method).tolist()
    assert scores == pytest.approx(expected, rel=1e-9, abs=0)
    ranked = sorted(((row, score) for row, score in enumerate(scores) if score), key=lambda hit: -hit[1])
    for k in (0, 1, 10, 10**30):
        assert index.top(query, k, now=8800, half_life=half_life, method=method) == ranked[:k]


def test_jaccard_compares_folded_keywords():
    assert jaccard("The RED café", "a red Cafe") == 1
    assert jaccard("red cat", "red dog") == pytest.approx(1 / 3)
    assert jaccard("", "") == jaccard("the", "the") == jaccard("cat", "dog") == 0


def test_an_empty_index_or_query_finds_nothing():
    index = KeywordIndex()
    assert (index.top("cat"), index.scores("cat").shape, index.add_many([])) == ([], (0,), range(0))
    assert index.add("") == 0
    assert index.top("") == index.top("cat", method="bm25") == []


def test_times_may_be_datetimes_and_default_to_the_present():
    index = KeywordIndex()
    index.add("cat", time=datetime(2024, 1, 1, tzinfo=timezone.utc))
    index.add("cat")
    assert index.top("cat", now=datetime(2024, 1, 1, 1, tzinfo=timezone.utc), half_life=3600) == [(1, 1), (0, 0.5)]
    assert index.top("cat", 1, half_life=3600) == [(1, pytest.approx(1, abs=0.1))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.add(None), "must be a str"),
        (lambda index: index.add("cat", time=math.nan), "time"),
        (lambda index: index.add_many("cat"), "use add"),
        (lambda index: index.add_many(["cat"] * 9000 + [3]), "must be a str"),
        (lambda index: index.add_many(["cat"], [1, 2]), "1 texts but 2 times"),
        (lambda index: index.top("cat", -1), "k must"),
        (lambda index: index.top("cat", 2.5), "k must"),
        (lambda index: index.top("cat", half_life=0), "half_life"),
        (lambda index: index.top("cat", half_life=math.nan), "half_life"),
        (lambda index: index.scores("cat", method="cosine"), "method"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(call, message):
    index = KeywordIndex()
    with pytest.raises(InputError, match=message):
        call(index)
    assert len(index) == 0


def test_threads_can_add_and_search_at_once():
    index = KeywordIndex()

    def work(worker):
        for n in range(300):
            row = index.add(f"shared u{worker}x{n}")
            assert index.top(f"u{worker}x{n}") == [(row, 0.5)]
            assert index.scores("shared")[row] == 0.5

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(index) == 1200


def test_numpy_is_loaded_only_for_an_array():
    code = (
        "import sys, hermes_synapse as h; i = h.KeywordIndex(); i.add('x'); i.top('x'); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
