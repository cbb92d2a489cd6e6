import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError
from hermes_synapse.text.ranking import NEIGHBOURS, Corpus, History, parse_query

pytestmark = pytest.mark.native

DAY = 86400
NOW = datetime(2024, 6, 12, 12).timestamp()  # noqa: DTZ001 - local noon, because days are local


def history(texts, **columns):
    """By default each turn is a session of its own, and all were said just now."""
    return History(texts, **{"sessions": range(len(texts)), "times": [NOW] * len(texts), **columns})


def rows(turns, query, k=10, **options):
    return [hit.row for hit in turns.rank(query, k, now=NOW, **options)]


@pytest.mark.parametrize(
    ("query", "row"),
    [
        *[("杭州", 0), ("杭州 OR 苏州", 0), ("redis", 1), ("ab-12", 2), ("09:30", 2), (".env", 3), ("--force", 3)],
        *[("don't", 3), ("Garten", 4), ("reunião", 5), ("Where is the loader?", 3), ("Quando são as reuniões?", 5)],
    ],
)
def test_the_turn_that_holds_the_words_comes_before_its_neighbours(query, row):
    texts = [
        "下个月去杭州出差",
        "记得部署redis缓存",
        "ticket ab-12 due 09:30",
        "fix the .env loader, don't use --force",
        "Gestern habe ich mit meiner Schwester das alte Gartentor in Bremen gestrichen",
        "Não gosto de reuniões",
    ]
    assert rows(history(texts, sessions="aaaaaa"), query)[0] == row


def test_unrelated_turns_are_not_found():
    turns = history(["the garden gate", "a piano lesson"])
    assert rows(turns, "garden") == [0]
    assert rows(turns, "volcano") == rows(turns, "") == rows(turns, '" NOT') == rows(history([]), "garden") == []


def test_a_rare_word_outweighs_a_common_one():
    assert rows(history(["deploy staging"] * 5 + ["rollback staging"]), "deploy rollback")[0] == 5


def test_the_word_itself_comes_before_a_rarer_relative():
    assert rows(history(["the planet", "the plan", "the plan"]), "plan") == [1, 2, 0]


def test_the_word_itself_comes_before_what_another_language_would_stem_it_to():
    long = "we moved the sessions, the queue, the counters and the cached pages of the shop over to redis"
    assert rows(history(["it is red", long, "the gate", "the hose"]), "redis")[0] == 1


def test_an_answer_is_found_by_its_question_across_interleaved_sessions():
    turns = history(["Hello", "What is your dog called?", "Lunch at noon", "Biscuit"], sessions="aaba")
    assert rows(turns, "What is the dog called?") == [1, 3, 0]


def test_turns_with_a_gap_between_them_are_not_neighbours():
    texts = ["my dog", "Biscuit"]
    assert rows(history(texts, sessions="aa", positions=[4, 5]), "dog") == [0, 1]
    assert rows(history(texts, sessions="aa", positions=[4, 9]), "dog") == [0]


def test_a_session_about_the_query_lifts_its_turns():
    texts = ["tent", *["hm"] * 5, "piano", "tent", *["hm"] * 5, "camping"]
    found = rows(history(texts, sessions="a" * 7 + "b" * 7), "camping tent", 20)
    assert found.index(7) < found.index(0)


@pytest.mark.parametrize(
    ("speakers", "query"),
    [
        (["Rui", "Ana Sousa"], "What does Ana's band play?"),
        (["Ana Lima", "Ana Sousa"], "band of Ana Sousa"),
        (["Rui", "Ana"], "Which band did Ana recommend to Rui?"),
        (["李雷", "张曼婷"], "曼婷的band"),
    ],
)
def test_a_named_speaker_ranks_higher(speakers, query):
    assert rows(history(["my band", "my band"], speakers=speakers), query) == [1, 0]


def test_a_role_is_a_word_and_not_a_name():
    query = parse_query("user table", ["user", "assistant", "🙂"])
    assert (query.terms[0], query.speakers) == ("user", ())


@pytest.mark.parametrize(
    "query", ["what happened yesterday", "o que aconteceu ontem", "昨天做了什么", "was war gestern"]
)
def test_a_named_day_finds_its_turns_with_no_shared_word(query):
    old = "I know what happened yesterday, o que aconteceu ontem, 我昨天做了饭, was gestern war"
    turns = history([old, "fixed the gate", "bought paint"], times=[NOW - 40 * DAY, NOW - DAY, NOW])
    assert rows(turns, query) == [1, 0]


def test_a_named_month_outranks_the_days_after_it_and_those_outrank_the_rest():
    days = [(2023, 8, 1), (2023, 6, 2), (2023, 5, 20)]
    times = [datetime(*day, 12, tzinfo=timezone.utc).timestamp() for day in days]
    assert rows(history(["a concert"] * 3, times=times), "concert in May 2023") == [2, 1, 0]


def test_a_when_question_prefers_a_turn_with_a_time():
    turns = history(["I love a concert", "concert last week"])
    assert rows(turns, "When was the concert?") == [1, 0]


@pytest.mark.parametrize("ending", ["", "’", "🙂"])
@pytest.mark.parametrize(
    ("plain", "telling"),
    [
        ("trip to the coast?", "trip to the coast"),
        ("trip, coast？", "trip, coast"),
        ("Hey Braga trip", "hey Braga trip"),
    ],
)
def test_a_question_prefers_statements_and_names(plain, telling, ending):
    assert rows(history([plain + ending, telling + ending]), "Where was the trip?") == [1, 0]


def test_recency_breaks_ties_but_never_buries_a_better_match():
    times = [NOW - 3000 * DAY, NOW - 900 * DAY, NOW]
    assert rows(history(["garden gate", "garden gate", "garden hose"], times=times), "garden gate") == [1, 0, 2]


def test_a_chat_outranks_newer_automated_output():
    turns = history(
        ["garden status ok"] * 200 + ["the garden gate is broken"],
        times=[NOW] * 200 + [NOW - 90 * DAY],
        automated=[True] * 200 + [False],
    )
    assert rows(turns, "garden")[0] == 200
    assert rows(turns, "status")[0] == 0


def test_extra_scores_find_and_reorder_turns():
    turns = history(["a dog", "a dog", "a puppy", "a piano"], sessions="abcd")
    assert rows(turns, "dog", extra={1: 0.5, 2: 0.9, 3: 0.0}) == [1, 0, 2]


def test_candidates_are_weighed_by_the_whole_corpus():
    turns = history(["the deploy", "the rollback"])
    assert rows(turns, "the deploy rollback", corpus=Corpus(1000, {"deploy": 500, "rollback": 2})) == [1, 0]
    assert rows(turns, "the deploy rollback", corpus=Corpus(1000, {"deploy": 2, "rollback": 5000})) == [0, 1]


def test_a_long_query_is_cut_to_its_rarest_terms():
    common = " ".join(f"w{n}" for n in range(500))
    assert 3 in rows(history([common, common, common, "needle"]), f"{common} needle")


@pytest.fixture(scope="module")
def large():
    rng = random.Random(2)
    words = [f"w{n}" for n in range(400)] + ["I", "today", "?"]
    count = 9000
    columns = {
        "sessions": [row // 50 + rng.randrange(3) for row in range(count)],
        "times": [NOW - (count - row) * 600 for row in range(count)],
        "speakers": rng.choices(["Ana", "Rui", None], k=count),
        "automated": [rng.random() < 0.1 for _ in range(count)],
    }
    texts = [" ".join(rng.choices(words, k=rng.randrange(9))) for _ in range(count)]
    return History(texts, **columns), texts, columns["sessions"]


@pytest.mark.parametrize("query", ["w1", "When did Ana say w2 w3 last week?", "w4 w5 Rui", "yesterday"])
def test_the_best_few_are_the_start_of_the_whole_ranking(large, query):
    turns = large[0]
    everything = turns.rank(query, len(turns), now=NOW)
    assert everything == sorted(everything, key=lambda hit: (-hit.score, hit.row))
    assert everything[-1].score > 0
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda k: turns.rank(query, k, now=NOW), range(12))) == [everything[:k] for k in range(12)]


def test_exactly_the_matches_and_their_neighbours_are_found(large):
    turns, texts, sessions = large
    expected = set()
    for session in set(sessions):
        members = [row for row, its in enumerate(sessions) if its == session]
        for at, row in enumerate(members):
            if "w7" in texts[row].split():
                expected.update(members[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1])
    assert set(rows(turns, "w7", len(turns))) == expected


@given(st.lists(st.text(), max_size=6), st.text())
def test_any_text_can_be_a_turn_a_speaker_or_a_query(texts, query):
    hits = history(texts, sessions=[0] * len(texts), speakers=texts).rank(query + " ".join(texts), now=NOW)
    assert all(0 < hit.score < math.inf and 0 <= hit.row < len(texts) for hit in hits)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: history(["a", "b"], sessions=[1]), "2 texts but 1 sessions"),
        (lambda: history(["a"], times=[math.nan]), "time of turn 0"),
        (lambda: history([None]), "must be a str"),
        (lambda: history(["a"]).rank(None), "must be a str"),
        (lambda: history(["a"]).rank("a", extra={1: 0.5}), "extra score"),
        (lambda: history(["a"]).rank("a", extra={0: math.nan}), "extra score"),
    ],
)
def test_bad_columns_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
