"""Messages, queries, exports and histories at their limits and far past them, in little memory."""

import io
import json

import pytest

from hermes_synapse import LimitError, Memory
from tests.support import openclaw
from tests.support.capped import run_capped
from tests.support.hermes import StateDb

MESSAGE_BYTES = 16 << 20


def text_of(size):
    return "heron ".ljust(size, ".")


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"in": value}
    return value


def succeeds(work, **options):
    done = run_capped(work, **options)
    assert done.returncode == 0, done.stderr
    return done


def imported(memory, *records):
    return memory.import_jsonl(io.BytesIO("\n".join(map(json.dumps, records)).encode()))


@pytest.mark.parametrize(
    "text", [text_of(MESSAGE_BYTES + 1), "蕨" * (MESSAGE_BYTES // 3 + 1)], ids=["ascii", "chinese"]
)
def test_a_message_past_the_limit_is_refused_with_all_beside_it(text):
    with Memory(None) as memory:
        with pytest.raises(LimitError, match=r"message 2: .*16 MiB"):
            memory.add_messages([{"text": "fine"}, {"text": text}])
        with pytest.raises(LimitError, match=r"line 2: .*16 MiB"):
            imported(memory, {"type": "message", "text": "fine"}, {"type": "message", "text": text})
        assert memory.peers() == []


@pytest.mark.parametrize("field", ["id", "session", "speaker", "agent", "chat"])
def test_a_name_has_up_to_1024_characters(field):
    with Memory(None) as memory:
        assert memory.add_messages([{"text": "fine", field: "n" * 1024}]) == 1
        with pytest.raises(LimitError, match="1,024"):
            memory.add_messages([{"text": "fine", field: "n" * 1025}])


def test_metadata_nests_up_to_100_deep():
    with Memory(None) as memory:
        assert memory.remember("The port is 8125", metadata=nested(100)).metadata == nested(100)
        assert imported(memory, {"type": "fact", "text": "deep", "metadata": nested(100)}).facts == 1
        for depth in (101, 1500):
            with pytest.raises(LimitError, match="100"):
                memory.remember("deeper", metadata=nested(depth))
        with pytest.raises(LimitError, match=r"line 1: .*100"):
            imported(memory, {"type": "fact", "text": "deeper", "metadata": nested(101)})


def test_a_fact_has_up_to_20000_characters():
    with Memory(None) as memory:
        assert len(memory.remember(text_of(20_000)).text) == 20_000
        with pytest.raises(LimitError, match="20,000"):
            memory.remember(text_of(20_001))


def test_sync_leaves_out_what_the_store_would_refuse_and_takes_the_rest(tmp_path):
    home = StateDb(tmp_path).chat("s", text_of(MESSAGE_BYTES + 1), "fine").chat("n" * 2000, "lost").home
    done = succeeds(["sync", "--from", home, "--store", tmp_path, "--json"])
    assert json.loads(done.stdout)["added"] == 1
    assert "16 MiB" in done.stderr
    assert "1,000 characters" in done.stderr


@pytest.mark.slow
def test_a_message_at_the_limit_goes_through_every_command(tmp_path):
    prose = "".join(f"The heron number {n} nests by the mill. " for n in range(500_000))[:MESSAGE_BYTES]
    home, first, second = StateDb(tmp_path).chat("s", prose).home, tmp_path / "first", tmp_path / "second"
    succeeds(["sync", "--from", home, "--store", first], megabytes=400)
    succeeds(["memory", "export", tmp_path / "all.jsonl", "--store", first])
    succeeds(["memory", "import", tmp_path / "all.jsonl", "--store", second], megabytes=400)
    assert "heron" in succeeds(["search", "heron", "--store", second], megabytes=400).stdout


@pytest.mark.parametrize("stored", [10, 3000], ids=["read whole", "through the index"])
def test_a_query_of_a_million_words_is_cut_to_its_rarest_words(stored):
    succeeds(
        f"""
from hermes_synapse import Memory
with Memory(None) as memory:
    memory.add_messages({{"text": f"common w{{n % 5}}", "session": n}} for n in range({stored}))
    memory.observe("I like herons.", id="rare")
    query = " ".join(f"common w{{n}}" for n in range(1_000_000)) + " herons"
    assert memory.search(query)[0].id == "rare"
    assert memory.recall(query + " herons" * 200)
""",
        megabytes=256,
    )


@pytest.mark.slow
def test_an_export_larger_than_the_memory_goes_out_and_in(tmp_path):
    source, copy = tmp_path / "source.jsonl", tmp_path / "copy.jsonl"
    with source.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"type": "message", "text": text_of(200_000)}) + "\n" for _ in range(1000))
    succeeds(["memory", "import", source, "--store", tmp_path], megabytes=128)
    written = succeeds(["memory", "export", copy, "--store", tmp_path, "--json"], megabytes=128)
    assert json.loads(written.stdout)["messages"] == 1000
    assert copy.stat().st_size > source.stat().st_size


@pytest.mark.slow
def test_a_record_without_an_end_is_refused_before_it_is_read_whole():
    done = run_capped(
        """
from hermes_synapse import Memory
class Endless:
    start = [b'{"type": "message", "text": "']
    def read(self, size):
        return self.start.pop() if self.start else b"x" * size
Memory(None).import_jsonl(Endless())
""",
        megabytes=512,
    )
    assert "LimitError: the input, line 1" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("host", ["hermes", "openclaw"])
def test_a_history_larger_than_the_memory_is_synced(tmp_path, host):
    said = ["Show the log", text_of(200_000)] * 5
    for number in range(200):
        if host == "hermes":
            StateDb(tmp_path / host).chat(f"s{number}", *said)
        else:
            openclaw.write_jsonl(tmp_path / host, f"s{number}", openclaw.events(*said), f"agent:main:s{number}")
    done = succeeds(["sync", "--from", tmp_path / host, "--store", tmp_path, "--json"], megabytes=192)
    assert json.loads(done.stdout)["added"] == 2000
