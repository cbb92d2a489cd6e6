import random

import pytest

from hermes_synapse._core.shortlist import KEY_TAG_BITS
from hermes_synapse.memory.messages import MessageStore, Scope, index
from hermes_synapse.privacy import door
from tests.support.stores import bytes_on_disk

ALL = Scope(None)
SECRET = {"id": "m1", "text": "I keep a quokka", "speaker": "Zephyrine", "session": "s1", "time": 100}


def test_an_erased_message_leaves_no_bytes(store, db):
    store.erase(store.add([SECRET]))
    assert store.search("quokka", ALL) == []
    assert store.peers() == {}
    on_disk = bytes_on_disk(db.path).lower()
    assert b"uokka" not in on_disk
    assert b"zephyrine" not in on_disk


@pytest.mark.parametrize("seed", range(3))
def test_the_index_holds_exactly_the_terms_of_what_is_left(store, db, seed):
    chance = random.Random(seed)
    frames = ["the gardens {}", "die Gärten {}", "os jardins que {}", "花园 {}"]
    kept = {}
    for _ in range(8):
        words = [f"{chance.getrandbits(60):020d}" for _ in range(chance.randrange(1, 200))]
        rows = store.add({"text": chance.choice(frames).format(word), "automated": word < "005"} for word in words)
        kept.update(zip(rows, words, strict=True))
        gone = {row: kept.pop(row) for row in chance.sample(sorted(kept), len(kept) // 3)}
        store.erase(gone)
        on_disk = bytes_on_disk(db.path)
        assert [word for word in gone.values() if word[-12:].encode() in on_disk] == []
    with db.write() as connection:
        connection.execute(f"CREATE VIRTUAL TABLE temp.held USING fts5vocab(main, {index.TABLE}, instance)")
        left = connection.execute("SELECT term, doc FROM held").fetchall()
        index.rebuild(connection)
        assert left == connection.execute("SELECT term, doc FROM held").fetchall()
    assert {key >> KEY_TAG_BITS for _, key in left} == set(kept)


def test_an_erased_message_and_its_copies_are_refused(store):
    store.erase(store.add([SECRET]))
    assert not store.add([SECRET, {**SECRET, "time": 5}, {**SECRET, "id": "m9", "session": "compacted"}])
    assert store.tombstones("main", "local").cover("s1", "m1", 0, "")
    assert not store.tombstones("main", "telegram:1").cover("s1", "m1", 100, SECRET["text"])


def test_it_can_be_said_again_and_others_of_that_instant_are_welcome(store):
    store.erase(store.add([SECRET]))
    assert len(store.add([{**SECRET, "id": "m2", "time": 200}, {**SECRET, "id": "m3", "text": "hello"}])) == 2


def test_a_refused_copy_leaves_no_session_behind(store):
    store.erase(store.add([SECRET]))
    store.add([{**SECRET, "session": "compacted"}, {"text": "hello", "session": "new"}])
    assert store.sessions() == ["new"]


def test_a_withdrawn_message_can_return_in_a_new_row(store):
    store.add([{**SECRET, "session": "s0", "text": "hello"}, SECRET])
    assert store.session_rows("s1") == {2: "m1"}
    store.withdraw(store.session_rows("s1"))
    assert (store.sessions(), store.search("quokka", ALL)) == (["s0"], [])
    assert store.add([SECRET]) == range(3, 4)


def test_another_tokeniser_rebuilds_the_index(store, db, monkeypatch):
    rows = store.add([SECRET])
    with monkeypatch.context() as patch:
        patch.setattr(index, "index_version", lambda: "another")
        patch.setattr(index, "lines", lambda texts: [text[::-1] for text in texts])
        MessageStore(db, door())
        with db.read() as connection:
            assert index.holders(connection, "akkouq")
    assert [hit.id for hit in store.search("quokka", ALL)] == ["m1"]
    store.erase(rows)
    assert b"kkouq" not in bytes_on_disk(db.path)
