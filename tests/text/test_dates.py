from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError
from hermes_synapse.text.dates import find_dates, parse_since

ZONE = timezone(timedelta(hours=8))
NOW = datetime(2024, 6, 12, 3, 30, tzinfo=ZONE).timestamp()  # a Wednesday, and still Tuesday in UTC


def at(day, zone=ZONE):
    return datetime.fromisoformat(day).replace(tzinfo=zone).timestamp()


def periods(text):
    return [period for mention in find_dates(text, NOW, ZONE) for period in mention.periods]


PHRASES = {
    ("2024-06-12", "2024-06-13"): ("what did we do today|Was ist heute los?|o que fiz HOJE|我今天说了啥"),
    ("2024-06-11", "2024-06-12"): (
        "yesterday's call|last night|o que aconteceu ontem|昨天做了什么|was war gestern|on Tuesday|am Dienstag|"
        "na terça-feira|周二"
    ),
    ("2024-06-10", "2024-06-11"): ("the day before yesterday|vorgestern|anteontem|前天|2 days ago"),
    ("2024-06-09", "2024-06-10"): ("three days ago|vor drei Tagen|há 3 dias|três dias atrás|三天前|大前天"),
    ("2024-06-07", "2024-06-08"): ("last Friday|letzten Freitag|na sexta-feira passada|上周五|上个星期五"),
    ("2024-06-03", "2024-06-10"): ("last week|in der letzten Woche|na semana passada|上周|上个星期"),
    ("2024-06-10", "2024-06-17"): ("this week|diese Woche|nesta semana|本周|这周"),
    ("2024-06-08", "2024-06-10"): ("last weekend|letztes Wochenende|no fim de semana passado|上周末"),
    ("2024-05-01", "2024-06-01"): ("last month|letzten Monat|mês passado|上个月|in May|im Mai|em maio|五月"),
    ("2023-01-01", "2024-01-01"): ("last year|voriges Jahr|ano passado|去年|in 2023|2023年"),
    ("2023-05-01", "2023-06-01"): ("in May 2023|Mai 2023|em maio de 2023|2023年5月|去年五月|2023-05"),
    ("2023-05-08", "2023-05-09"): (
        "on 8 May, 2023|May 8th 2023|the 8th of May 2023|am 8. Mai 2023|8 de maio de 2023|2023年5月8日|"
        "2023 年 5 月 8 号|2023-05-08|2023/5/8|08.05.2023|在2023-05-08那天|2023-05-08T10:00"
    ),
    ("2024-03-25", "2024-03-26"): ("March 25|am 25. März|am 25.3.|25 de março|3月25号|三月二十五日|3/25/2024"),
    ("2023-12-01", "2024-01-01"): ("in December"),
    ("2022-06-01", "2022-09-01"): ("summer 2022|in the summer of 2022|im Sommer 2022|2022年夏天"),
    ("2024-06-09T03:30", "2024-06-13"): ("the past 3 days|in den letzten drei Tagen|nos últimos 3 dias|最近三天"),
    ("2024-06-05T03:30", "2024-06-13"): ("in the last week|the past week|过去一周"),
    ("2024-06-10", "2024-06-12T03:30"): ("since Monday|seit Montag|desde segunda"),
    ("2023-08-11", "2023-08-16"): ("between August 11 and August 15 2023|vom 11. August bis 15. August 2023"),
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, span) for span, texts in PHRASES.items() for text in texts.split("|")]
)
def test_a_phrase_names_its_period(text, expected):
    assert periods(text)[0] == tuple(map(at, expected))


@pytest.mark.parametrize(
    "text",
    [
        *("you may march on", "ask June about port 2023", "a last minute change", "version 1.2.2023.4b", "2023-02-30"),
        *("a segunda tentativa", "na segunda vez", "todays", "每周三", "下周三", "9999 years ago", "", "the last time"),
    ],
)
def test_other_words_name_no_period(text):
    assert periods(text) == []


def test_an_ambiguous_date_has_each_reading():
    assert {start for start, _ in periods("3/4/2023")} == {at("2023-03-04"), at("2023-04-03")}
    assert [start for start, _ in periods("in May")[:2]] == [at("2024-05-01"), at("2023-05-01")]
    assert [start for start, _ in periods("February 29")] == [at(f"{year}-02-29") for year in (2024, 2020, 2016)]


def test_each_mention_says_whether_it_is_relative():
    mentions = find_dates("Yesterday, or on 8 May 2023?", NOW, ZONE)
    assert [(mention.phrase, mention.relative) for mention in mentions] == [("yesterday", True), ("8 may 2023", False)]


def test_a_day_follows_the_clock_change():
    berlin = ZoneInfo("Europe/Berlin")
    [(_, [(start, end)], _)] = find_dates("gestern", at("2024-04-01T12:00", berlin), berlin)
    assert (start, end - start) == (at("2024-03-31", berlin), 23 * 3600)


WORDS = "last since between and to - 0 31 9999 2023 may february days weekend years ago vor de 年 月 日 前 上 周 / . ٣"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3)), st.sampled_from(["", " "]))
def test_any_text_gives_periods_that_run_forward(words, gap):
    assert all(start < end for start, end in periods(gap.join(words)))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("24h", 86400), ("1h30m", 5400), (" 2 Weeks ", 1209600), ("1,5d", 129600), ("3天", 259200), ("2 Tage", 172800)],
)
def test_durations(text, seconds):
    assert parse_since(text, NOW) == NOW - seconds


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yesterday", "2024-06-11"),
        ("2024-05-01", "2024-05-01"),
        ("2024-05-01 10:30", "2024-05-01T10:30"),
        ("2024-05-01T02:30:00Z", "2024-05-01T10:30"),
        ("May", "2024-05-01"),
        ("março", "2024-03-01"),
        ("2023", "2023-01-01"),
        ("上周", "2024-06-03"),
        ("2 weeks ago", "2024-05-29T03:30"),
    ],
)
def test_since_takes_dates_too(text, expected):
    assert parse_since(text, NOW, ZONE) == at(expected)


@pytest.mark.parametrize("text", ["", "24", "h", "-3d", "3 parsecs", "not yesterday", "2024-13-01T10:00", "2024-02-30"])
def test_nonsense_is_refused_by_name(text):
    with pytest.raises(InputError, match=repr(text)):
        parse_since(text)
