import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError
from hermes_synapse.memory.messages import MessageStore, Scope
from hermes_synapse.privacy import door
from hermes_synapse.storage import Database
from tests.support.stores import MESSAGES

OWNER = Scope(["local"])
DAY = 86400
NOW = datetime(2025, 6, 18, 12).astimezone().timestamp()
TEXTS = [
    "下个月去杭州出差",
    "记得部署redis缓存",
    "ticket ab-12 due 09:30",
    "fix the .env loader, don't use --force",
    "We painted the fences",
    "Gosto de cerâmica e das viagens",
    "Die Häuser an der Straße sind alt",
]


@pytest.fixture(scope="module", params=[0, 1500], ids=["read whole", "through the index"])
def sayings(request):
    with Database(None, MESSAGES) as db:
        store = MessageStore(db, door())
        store.add({"text": text, "session": text} for text in TEXTS)
        store.add(chatter(request.param))
        yield store


def found(store, query, k=10, scope=OWNER):
    return [hit.text for hit in store.search(query, scope, k, now=NOW)]


def chatter(count, *words, **fields):
    """Unlike messages that all hold `words`, each in a session of its own."""
    chance = random.Random(count)
    for number in range(count):
        text = " ".join([*words, *(f"w{chance.randrange(500)}" for _ in range(4))])
        yield {"text": text, "session": f"chatter {count} {number}", "time": NOW - 20 * DAY, **fields}


@pytest.mark.parametrize(
    ("query", "position"),
    [
        *[("杭州", 0), ("杭州 OR 苏州", 0), ("redis", 1), ("ab-12", 2), ("09:30", 2)],
        *[(".env", 3), ("--force", 3), ("don't", 3), ("painting a fence", 4), ("CERAMICA", 5), ("Strasse", 6)],
    ],
)
def test_words_are_found_however_they_are_written(sayings, query, position):
    assert found(sayings, query) == [TEXTS[position]]


@pytest.mark.parametrize("query", ["", " ", '"', "NOT", "*", "terms:x", "NEAR(a b)", "'; --", "\0", "\ud800", "zebra"])
def test_search_syntax_is_only_text(sayings, query):
    assert found(sayings, query) == []


@given(st.text())
def test_any_text_is_a_query(sayings, query):
    assert TEXTS[1] in found(sayings, f"redis {query}")


@pytest.mark.parametrize(("query", "k"), [(None, 1), ("redis", -1), ("redis", 1.5), ("redis", None)])
def test_bad_arguments_are_refused(sayings, query, k):
    with pytest.raises(InputError):
        sayings.search(query, OWNER, k)


def test_an_empty_store_finds_nothing(store):
    assert found(store, "what happened yesterday?") == []


@pytest.mark.parametrize("k", [0, 1, 900, 10**12])
def test_k_hits_come_back_best_first(store, k):
    store.add(chatter(1000, "garden"))
    scores = [hit.score for hit in store.search("garden", OWNER, k)]
    assert len(scores) == min(k, 1000)
    assert scores == sorted(scores, reverse=True)


def test_a_long_query_is_cut_to_its_rarest_terms(store):
    store.add([*chatter(3000), {"text": "the quokka"}])
    query = " ".join([*(f"w{number}" for number in range(2000)), "quokka"])
    assert "the quokka" in found(store, query, k=1000)


@pytest.mark.parametrize(("runs", "flagged"), [(200, False), (200, True), (5000, True)])
def test_a_chat_outranks_repetitive_cron_output(store, runs, flagged):
    store.add([{"text": "the garden gate is broken", "time": NOW - 90 * DAY}])
    reports = ({"text": "garden status ok", "session": f"job {run}", "time": NOW - run} for run in range(runs))
    store.add(reports, automated=flagged)
    assert found(store, "garden")[:2] == ["the garden gate is broken", "garden status ok"]


def test_an_answer_is_found_by_its_question_when_sessions_interleave(store):
    store.add([{"text": "Which instrument do you play?", "session": "a"}, *chatter(50)])
    store.add([{"text": "The cello, since school", "session": "a"}])
    assert "The cello, since school" in found(store, "What instrument does she play?", k=2)


def test_a_named_speaker_is_found_among_many_who_say_the_same(store):
    store.add([{"text": "garden roses need water daily", "speaker": "Ana", "time": NOW - 99 * DAY}])
    store.add(chatter(3000, "garden", speaker="Rui"))
    assert found(store, "What did Ana say of the garden?")[0] == "garden roses need water daily"


@pytest.mark.parametrize(
    "query", ["what did we do yesterday", "o que aconteceu ontem", "昨天做了什么", "garden yesterday"]
)
def test_a_named_period_is_found(store, query):
    store.add([{"text": "Dug the garden over", "time": NOW - DAY}, *chatter(3000, "garden")])
    assert found(store, query)[0] == "Dug the garden over"


def test_two_common_words_find_the_one_message_with_both(store):
    store.add([*chatter(6000, "garden"), {"text": "a garden gate"}, *chatter(9000, "gate"), *chatter(6001, "garden")])
    assert found(store, "garden gate")[0] == "a garden gate"


@pytest.mark.parametrize("others", [20, 9000])
def test_a_peer_is_found_whatever_others_say(store, others):
    store.add(chatter(others, "garden", "gate"), peer="telegram:2")
    store.add([{"text": "my garden"}, *chatter(100)])
    store.add(chatter(others + 1, "garden", "gate"), peer="telegram:2")
    assert found(store, "garden gate") == ["my garden"]


def test_a_word_at_the_end_of_a_huge_message_is_found(store):
    text = "lorem ipsum " * 500_000 + "quokka"
    store.add([{"text": text}])
    assert found(store, "quokka") == [text]


@pytest.mark.parametrize("others", [0, 2000])
def test_a_word_finds_the_compounds_that_it_begins(store, others):
    store.add([{"text": "Das Gartentor ist kaputt"}, *chatter(others)])
    assert found(store, "Garten") == ["Das Gartentor ist kaputt"]


def test_a_days_chat_is_found_among_that_days_jobs(store):
    store.add([{"text": "Dug the garden over", "time": NOW - DAY}])
    store.add(chatter(3000, time=NOW - DAY + 60), automated=True)
    assert found(store, "what did we do yesterday")[0] == "Dug the garden over"


@pytest.mark.parametrize("others", [0, 1500], ids=["read whole", "through the index"])
def test_compounds_are_found_by_their_last_part_and_chinese_in_either_script(store, others):
    texts = {
        "Versicherung": "Meine Krankenversicherung ist teurer geworden",
        "Wie hoch war die Rechnung?": "Die Stromrechnungen liegen auf dem Tisch",
        "Ärzte": "Zahnarzt um neun",
        "Kreditkarte": "Die Kreditkartennummer ist neu",
        "电脑": "我的電腦壞了",
        "上週開會說了什麼": "开会的时候谈了预算",
    }
    misleading = ["The support for it is in the passport office", "Das ist unsere Kultur"]
    store.add({"text": text, "session": text, "time": NOW - 99 * DAY} for text in [*texts.values(), *misleading])
    store.add(chatter(others))
    assert {query: found(store, query) for query in texts} == {query: [text] for query, text in texts.items()}
    assert found(store, "port") == found(store, "Tür") == []

    (word,) = store.add([{"text": "Die Versicherung hat gezahlt", "session": "word", "time": NOW - 99 * DAY}])
    own, compound = store.search("Versicherung", OWNER, now=NOW)
    assert own.row == word
    store.withdraw([compound.row])
    assert found(store, "Versicherung") == [own.text]
