import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from types import MappingProxyType

import pytest

from hermes_synapse import InputError, LimitError
from hermes_synapse.memory.messages import Scope, StoredMessage, incoming
from hermes_synapse.text.fence import fence
from tests.support.stores import bytes_on_disk

ALL = Scope(None)


def ids(messages):
    return [message.id for message in messages]


def numbered(numbers, **fields):
    return [{"id": number, "text": f"note {number}", "time": 1000 + number, **fields} for number in numbers]


def test_a_message_comes_back_with_everything_it_was_given(store):
    time = datetime(2024, 5, 1, tzinfo=timezone.utc)
    given = {"id": "m1", "text": "olá\0你好", "role": "User", "speaker": "Ana", "session": 7, "time": time}
    rows = store.add(
        [MappingProxyType({**given, "certain": False})], peer="Telegram:1", agent="ops", chat="c", group=True
    )
    assert store.get(rows) == [
        StoredMessage(
            1, "m1", "olá\0你好", time.timestamp(), "7", "user", "Ana", "ops", "telegram:1", "c", True, False, False
        )
    ]


def test_only_a_text_is_needed(store):
    first, second = store.get(store.add([{"text": "hello"}, {"text": "hello"}]))
    assert first.id != second.id
    assert (first.role, first.speaker, first.peer, first.chat, first.certain) == ("user", None, "local", "local", True)


def test_ids_come_back_as_given(store):
    given = [7, "7", "007", "编号", ""]
    store.add({"id": id_, "text": "note"} for id_ in given)
    assert ids(store.iterate(ALL)) == given
    assert ids(store.by_id(7, ALL)) == [7]


def test_a_known_id_is_skipped(store):
    assert store.add(numbered([1, 2, 2, 3])) == range(1, 4)
    assert store.add(numbered([1, 2, 3])) == range(0)
    assert ids(store.get(store.add(numbered([3, 4, 1, 5])))) == [4, 5]
    assert ids(store.around(4, ALL, before=1, after=1)) == [3, 4, 5]
    assert store.peers() == {"local": 5}
    assert len(store.search("note", ALL)) == 5


def test_an_id_belongs_to_its_session_chat_and_agent(store):
    for fields in ({}, {"session": "other"}, {"peer": "telegram:1"}, {"agent": "ops"}):
        store.add(numbered([1], **fields))
    assert len(store.by_id(1, ALL)) == 4


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ("just text", "must be a mapping"),
        ({"content": "hello"}, "has no `text`"),
        ({"text": b"hello"}, "text must be a str"),
        ({"text": "", "id": 1.5}, "id must be"),
        ({"text": "", "id": "\ud800"}, "not valid Unicode"),
        ({"text": "", "session": ["s"]}, "session must be"),
        ({"text": "", "speaker": {}}, "speaker must be"),
        ({"text": "", "speaker": "x" * 2000}, "1,024 characters"),
        ({"text": "", "peer": "ana"}, "is not a peer"),
        ({"text": "", "automated": "no"}, "True or False"),
        ({"text": "", "time": datetime(2024, 1, 1)}, "no time zone"),  # noqa: DTZ001
        ({"text": "", "time": 1.7e12}, "milliseconds"),
        ({"text": "", "time": float("nan")}, "out of range"),
    ],
)
def test_a_bad_message_is_named_and_nothing_is_stored(store, monkeypatch, message, complaint):
    monkeypatch.setattr(incoming, "_MESSAGES_AT_ONCE", 2)
    with pytest.raises(InputError, match=f"message 4: .*{complaint}"):
        store.add([*numbered(range(3)), message])
    assert store.count(ALL) == 0


@pytest.mark.parametrize("messages", ["hello", {"text": "hello"}, None])
def test_one_message_is_not_a_list_of_them(store, messages):
    with pytest.raises(InputError, match="list of mappings"):
        store.add(messages)


def test_the_size_limit_counts_bytes(store):
    store.add([{"text": " " * (16 << 20)}])
    for text in (" " * ((16 << 20) + 1), "好" * (6 << 20)):
        with pytest.raises(LimitError, match="16 MiB"):
            store.add([{"text": text}])
    assert store.count(ALL) == 1


def test_half_an_emoji_does_not_lose_the_message(store):
    assert store.get(store.add([{"text": "cut \ud83d"}]))[0].text == "cut \ufffd"


def test_no_secret_reaches_the_disk(store, db):
    body = secrets.token_hex(18)
    (message,) = store.get(store.add([{"text": f"请用ghp_{body}登录", "speaker": f"ghp_{body}"}]))
    assert message.text.startswith("请用[REDACTED:")
    assert body.encode() not in bytes_on_disk(db.path)


def test_our_own_text_and_tools_count_as_automated(store):
    texts = [{"text": "hello"}, {"text": fence("hello"), "automated": False}, {"text": "ok", "role": "tool"}]
    assert [message.automated for message in store.get(store.add(texts))] == [False, True, True]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(["local"]), [1, 2, 3]),
        (Scope([]), []),
        (Scope(["local"], agent="main"), [1, 2]),
        (Scope(["telegram:1", "telegram:2"]), [4, 5, 6]),
        (Scope(["telegram:2"]), [6]),
        (Scope(None, chat="telegram:-9"), [5, 6]),
        (Scope(None, since=1002, until=1004), [2, 3]),
        (Scope(None, role="assistant"), [2]),
        (Scope(None, automated=False), [1, 2, 4, 5, 6]),
    ],
)
def test_every_read_keeps_to_its_scope(store, scope, expected):
    store.add(numbered([1]) + numbered([2], role="assistant") + numbered([3], agent="ops", automated=True))
    store.add(numbered([4]), peer="telegram:1")
    store.add(numbered([5], peer="telegram:1") + numbered([6], peer="telegram:2"), chat="telegram:-9", group=True)
    assert ids(store.iterate(scope)) == ids(store.latest(scope, 10)) == expected
    assert sorted(ids(store.search("note", scope))) == expected
    assert [id_ for id_ in range(7) if store.by_id(id_, scope)] == expected
    assert sorted({id_ for row in range(7) for id_ in ids(store.around(row, scope))}) == expected
    assert store.count(scope) == len(expected)


def test_latest_goes_by_time_and_a_cursor_by_arrival(store):
    store.add(numbered([5, 9]))
    cursor = store.cursor()
    store.add(numbered([1, 7], role="assistant"))
    assert ids(store.latest(ALL, 3)) == [5, 7, 9]
    assert ids(store.after(cursor, ALL)) == [1, 7]


def test_neighbours_are_those_of_the_same_session(store):
    for number in range(10):
        store.add(numbered([number], session=number % 2))
    assert ids(store.around(5, ALL, before=1, after=2)) == [2, 4, 6, 8]


def test_a_long_stream_is_stored_whole(store, monkeypatch):
    monkeypatch.setattr(incoming, "_MESSAGES_AT_ONCE", 700)
    assert store.add(iter(numbered(range(2500)))) == range(1, 2501)
    assert ids(store.iterate(ALL)) == list(range(2500))


def test_threads_that_add_the_same_messages_store_each_once(store):
    def add_and_search(start):
        added = len(store.add(numbered(range(start, start + 20))))
        assert store.search("note", ALL)
        return added

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(add_and_search, range(0, 200, 10))) == store.count(ALL) == 210
