"""What a brief holds."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from hermes_synapse import brief
from hermes_synapse.app.briefs import Briefer
from hermes_synapse.errors import InputError
from hermes_synapse.text.fence import END_MARKER, MARKER
from tests.support.hermes import START, real_hermes


def texts(quotes):
    return [quote.text for quote in quotes]


def test_a_brief_has_memory_the_dated_exchange_and_the_latest_turns(hermes_home):
    with real_hermes(hermes_home) as host:
        host.create_session("old", "cli")
        host.append_message("old", "user", "Which port does the greenhouse logger use?", timestamp=START)
        host.append_message("old", "assistant", "It is 8125.", timestamp=START + 1)
        host.create_session("new", "cli")
        for n in range(100):
            host.append_message("new", ("user", "assistant")[n % 2], f"Remark {n} on the weather.")
    (hermes_home / "memories").mkdir(exist_ok=True)
    (hermes_home / "memories" / "USER.md").write_text("Lives in Braga")
    text = brief("restart the greenhouse logger", tokens=300).text
    day = datetime.fromtimestamp(START, timezone.utc).astimezone().date()
    assert text.startswith(MARKER)
    assert "## About the user\n- Lives in Braga\n" in text
    assert f"[{day}]\nuser: Which port does the greenhouse logger use?\nassistant: It is 8125.\n" in text
    assert text.endswith(f"user: Remark 98 on the weather.\nassistant: Remark 99 on the weather.\n{END_MARKER}")


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("记得部署redis缓存", "redis"),
        ("下个月去杭州出差", "杭州 OR 苏州"),
        ("fix the .env loader, don't use --force", ".env"),
        ("ticket ab-12 due 09:30", 'ab-12 "NOT'),
        ("A oficina de cerâmica é no sábado", "ceramica"),
        ("Die Messdaten sind gesichert", "Wo sind die Messdaten?"),
    ],
)
def test_an_old_turn_is_found(db, busy, said, query):
    db.chat("s", said, "Understood, thanks.")
    busy()
    assert texts(brief(query, tokens=200).relevant)[:2] == [said, "Understood, thanks."]


def test_an_answer_brings_its_question_and_a_question_its_final_answer(db, busy):
    db.chat("s", "Is the mast safe?", "Let me look.")
    db.chat("other", "A session in between.")
    for remark in ("One more look.", "And another.", "And a last one.", "The anchor bolts are rusty."):
        db.message("s", "assistant", remark)
    busy()
    for query in ("mast", "anchor bolts"):
        assert {"Is the mast safe?", "The anchor bolts are rusty."} <= set(texts(brief(query).relevant))


def test_without_a_query_the_budget_goes_to_the_latest_turns(db, busy):
    busy()
    result = brief(None, tokens=1000)
    numbers = [int(text.split()[3]) for text in texts(result.latest)]
    assert (numbers, result.relevant) == (list(range(300 - len(numbers), 300)), ())
    assert len(numbers) > 40


def test_a_session_that_the_host_rewrote_is_not_thereby_recent(db):
    db.chat("new", "said today", time=START + 86400 * 9).chat("rewritten", "said long ago", time=START)
    assert texts(brief().latest) == ["said long ago", "said today"]


def test_repeats_are_shown_once_and_do_not_crowd_out_the_rest(db):
    db.chat("old", "The gate at the far end of the garden is broken again.", "I will call somebody.")
    db.chat("s", *["garden status?", "garden status ok, garden fine"] * 2000).curate(["Likes tea"], ["Likes tea"])
    text = brief("garden").text
    assert [text.count(part) for part in ("garden status?", "garden status ok", "gate", "Likes tea")] == [1, 1, 1, 1]


def test_the_same_short_answer_stays_with_each_question(db):
    db.chat("s", "Is the kiln hot?", "No.", "Is the glaze dry?", "No.")
    assert texts(brief().latest) == ["Is the kiln hot?", "No.", "Is the glaze dry?", "No."]


def test_a_question_about_a_day_gets_that_day(db, busy):
    noon = datetime.now().astimezone().replace(hour=12)
    db.chat("then", "We repotted the ferns.", "Good.", time=(noon - timedelta(days=1)).timestamp())
    db.chat("now", *(f"Remark {n}." for n in range(50)), time=time.time() + 86400)
    busy()
    assert "We repotted the ferns." in texts(brief("what did we do yesterday?").relevant)


@pytest.mark.parametrize("form", [str, timedelta, datetime, float])
def test_since_leaves_out_older_turns_but_not_the_memory(db, form):
    now = time.time()
    db.chat("old", "kiln then", time=now - 7200).chat("new", "kiln now", time=now - 60).curate(["Potter"])
    start = now - 3600
    since = {
        str: "1h",
        timedelta: timedelta(hours=1),
        datetime: datetime.fromtimestamp(start, timezone.utc),
        float: start,
    }
    text = brief("kiln", since=since[form]).text
    assert ("kiln now" in text, "Potter" in text, "kiln then" in text) == (True, True, False)


def test_the_history_is_read_once_and_threads_get_the_same_briefs(db):
    db.chat("s", *(f"Topic t{n}x came up." for n in range(400)))
    queries = [f"t{n}x" for n in range(200)]
    shared, alone = Briefer(tokens=300), Briefer(tokens=300)
    db.path.unlink()
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(shared.brief, queries))
    assert results == [alone.brief(query) for query in queries]
    assert all(f"Topic {query} came up." in result.text for query, result in zip(queries, results, strict=True))


def test_without_a_home_the_brief_is_empty_and_nothing_is_created(hermes_home):
    briefer = Briefer()
    assert briefer.brief("anything").text == ""
    assert f"no Hermes home at {hermes_home}" in briefer.notes[0]
    assert not hermes_home.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tokens": -1}, "whole number"),
        ({"tokens": 1.5}, "whole number"),
        ({"peers": ["1001"]}, "not a peer"),
        ({"peers": [1001]}, "peer is text"),
        ({"since": "whenever"}, "whenever"),
        ({"since": datetime.fromisoformat("2026-01-01")}, "time zone"),
        ({"query": b"bytes"}, "must be text"),
        ({"source": "no/such/place"}, "does not exist"),
    ],
)
def test_bad_arguments_are_named(db, arguments, cause):
    with pytest.raises(InputError, match=cause):
        brief(**arguments)
