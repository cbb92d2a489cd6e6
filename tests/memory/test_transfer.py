import io
import json
import time

import pytest

from hermes_synapse import Memory
from hermes_synapse._base import pieces
from hermes_synapse.errors import InputError
from hermes_synapse.memory.transfer import importing
from tests.support.memories import T0, said, texts
from tests.support.stores import bytes_on_disk
from tests.support.tasks import fake_token


def exported(memory, peer=None):
    memory.export_jsonl(file := io.BytesIO(), peer=peer)
    return file.getvalue()


def lines(*records):
    return io.BytesIO("\n".join(map(json.dumps, records)).encode())


@pytest.fixture
def full():
    with Memory(None) as memory:
        story = ["I live in Porto.", "I moved to Braga.", "I am vegetarian.", "I like hiking.", "I like climbing."]
        for number, text in enumerate([*story, "I like jazz.", "Forget that I like jazz.", "我喜欢蕨类\u2028植物。"]):
            memory.observe(text, session="s", id=number, time=T0 + number)
        memory.observe("I like chess.", peer="telegram:7", chat="telegram:-1", group=True)
        memory.remember("The port is 8125", category="ops", tags=["net"], context="setup", metadata={"a": [1, None]})
        memory.forget(memory.observe("I am allergic to walnuts.", session="s", id="w", time=T0)[0].id)
        memory.dream(force=True)
        memory.add_messages([{"id": "late", "text": "I have a cat.", "speaker": "Ana"}])
        yield memory


@pytest.fixture
def empty():
    with Memory(None) as memory:
        yield memory


def test_a_round_trip_loses_nothing(full, empty, tmp_path):
    written = full.export_jsonl(tmp_path / "all.jsonl", peer=None)
    assert empty.import_jsonl(tmp_path / "all.jsonl") == written
    assert exported(empty) == exported(full)
    facts = full.facts(state=None)
    assert {fact.state for fact in facts} == {"current", "replaced", "archived"}
    assert {fact.level for fact in facts} == {"explicit", "deductive", "inductive"}
    assert empty.facts(state=None) == facts
    assert empty.why(empty.recall("where do I live?")[0].id).sources[0].message.id == 1
    assert empty.add_messages([{"id": "w", "session": "s", "text": "I am allergic to walnuts."}]) == 0
    assert empty.derive() == 1


def test_importing_again_changes_nothing(full):
    before = exported(full)
    added = full.import_jsonl(io.BytesIO(before))
    assert (added.messages, added.facts, added.tombstones, exported(full)) == (0, 0, 0, before)


def test_an_export_is_one_persons(full):
    assert b"chess" not in exported(full, "local")
    theirs = exported(full, "telegram:7")
    assert b"chess" in theirs
    assert b"local" not in theirs


def test_imported_facts_are_set_against_the_stores_own(full, empty):
    empty.observe("I moved to Faro.")
    empty.observe("I like hiking.")
    empty.import_jsonl(io.BytesIO(exported(full)))
    assert texts(empty.recall("where do I live?")) == ["I moved to Faro"]
    assert texts(empty.facts()).count("I like hiking") == 1
    assert empty.import_jsonl(io.BytesIO(exported(full))).facts == 0


def test_what_was_erased_returns_only_on_request(full):
    backup, before = exported(full), said(full)
    full.forget(full.recall("vegetarian")[0].id)
    assert full.import_jsonl(io.BytesIO(backup)).erased
    assert b"vegetarian" not in exported(full)
    full.import_jsonl(io.BytesIO(backup), restore_erased=True)
    assert before <= said(full)
    assert full.search("vegetarian")


def test_an_import_is_redacted(full, tmp_path):
    token = fake_token()
    edited = exported(full)
    for word in (b"8125", b"setup", b"net", b"Ana"):
        edited = edited.replace(word + b'"', token.encode() + b'"')
    with Memory(tmp_path / "insights.db") as memory:
        memory.import_jsonl(io.BytesIO(edited))
        memory.import_jsonl(
            lines({"type": "message", "text": token}, {"type": "fact", "text": "x", "metadata": {"k": token}})
        )
        assert token[4:].lower().encode() not in bytes_on_disk(tmp_path / "insights.db").lower()


def test_lines_written_by_hand_need_only_their_text(empty):
    message = {"Type": "Message", "Text": "hello", "time": "2026-05-28T09:30:00Z"}
    counts = [empty.import_jsonl(lines(message, message, {"type": "fact", "text": "I like tea"})) for _ in range(2)]
    assert [(each.messages, each.facts) for each in counts] == [(2, 1), (0, 0)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_alike_however_it_was_saved(full, empty, encoding):
    empty.import_jsonl(io.BytesIO(exported(full).decode().replace("\n", "\r\n\r\n").encode(encoding)))
    assert exported(empty) == exported(full)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"type": "fact", "text": "cut', "not JSON"),
        ('"words"', "JSON object"),
        ('{"type": "poem"}', "`type` must be one of"),
        ('{"type": "message"}', "`text` is missing"),
        ('{"type": "message", "text": "x", "peer": "nobody"}', "not a peer"),
        ('{"type": "message", "text": "x", "time": "01/02/2024"}', "Unix seconds"),
        ('{"type": "message", "text": "x", "time": "0001-01-01T00:00:00+23:00"}', "out of range"),
        ('{"type": "fact", "text": "x", "confidence": 7}', "`confidence`"),
        ('{"type": "fact", "text": "x", "metadata": [1]}', "mapping"),
        ('{"type": "header", "format": "hermes-synapse-memory", "version": 2}', "upgrade"),
    ],
)
def test_a_bad_line_is_named_and_nothing_changes(empty, bad, cause):
    before = exported(empty)
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        empty.import_jsonl(io.BytesIO(f'{{"type": "message", "text": "fine"}}\n\n{bad}\n'.encode()))
    assert exported(empty) == before


@pytest.mark.parametrize("block", [7, 1000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_records_may_span_lines_and_blocks_and_come_in_any_order(full, empty, monkeypatch, block, encoding):
    monkeypatch.setattr(pieces, "_PIECE_BYTES", block)
    records = sorted(map(json.loads, exported(full).splitlines()), key=lambda record: record["type"])
    text = json.dumps(records, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    empty.import_jsonl(io.BytesIO(text.encode(encoding)))
    assert exported(empty) == exported(full)


@pytest.mark.parametrize(("bad", "cause"), [(b"{nope}", "not JSON"), (b'"caf\xe9"', "not valid UTF-8")])
def test_a_bad_line_after_much_was_written_changes_nothing(full, tmp_path, monkeypatch, bad, cause):
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 100)
    monkeypatch.setattr(importing, "_MESSAGES_AT_ONCE", 2)
    good = exported(full)
    with Memory(tmp_path / "insights.db") as memory:
        before = exported(memory)
        with pytest.raises(InputError, match=f"line {len(good.splitlines()) + 1}: {cause}"):
            memory.import_jsonl(io.BytesIO(good + bad))
        assert exported(memory) == before
        assert memory.search("Braga") == []


def test_conclusions_that_rest_on_each_other_are_left_out(empty):
    circle = [{"type": "fact", "id": a, "text": a, "level": "deductive", "premises": [b]} for a, b in ("ab", "ba")]
    assert empty.import_jsonl(lines(*circle)).facts == 0


def test_the_empty_file_of_a_failed_export_is_refused(empty):
    with pytest.raises(InputError, match="is empty"):
        empty.import_jsonl(io.BytesIO(b"\n"))


def test_an_export_never_replaces_a_database(tmp_path):
    with Memory(tmp_path / "store") as memory:
        for name in ("store", "state.db"):
            with pytest.raises(InputError, match="database"):
                memory.export_jsonl(tmp_path / name)


def test_an_erased_fact_does_not_return_with_a_line_that_has_no_time(empty):
    record = {"type": "fact", "text": "I like walnuts"}
    empty.import_jsonl(lines(record))
    empty.clear()
    assert (empty.import_jsonl(lines(record)).erased, empty.facts()) == (1, [])
    assert empty.import_jsonl(lines(record), restore_erased=True).facts == 1


def test_an_erased_fact_does_not_return_because_its_clock_was_ahead(empty):
    empty.observe("I like walnuts.", time=time.time() + 3600)
    backup = exported(empty)
    for _ in range(2):
        empty.clear()
        assert (empty.import_jsonl(io.BytesIO(backup)).erased, empty.facts()) == (2, [])
        empty.remember("I like walnuts")
