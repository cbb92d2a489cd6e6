"""The limits of the router and of the shared queues, and their commands on a large queue."""

import json

import pytest

from tests.support.capped import run_capped
from tests.support.nats import Server

_REFUSED = """
from hermes_synapse import *

def refused(kind, words, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError("it was accepted")
"""


def check(code, **options):
    done = run_capped(_REFUSED + code, **options)
    assert done.returncode == 0, done.stderr


def test_topics_and_patterns():
    check("""
router = Router()
for longest in ("x" * 1024, "é" * 512, ":".join("x" * 32)):
    router.subscribe(longest, id)
    assert router.publish(longest) == 1
for topic, words in [
    ("x" * 1025, "1,024 bytes"), ("é" * 513, "1,024 bytes"), ("é" * 150_000_000, "1,024 bytes"),
    (":".join("x" * 33), "32 parts"), (":" * 1024, "32 parts"),
]:
    refused(LimitError, words, router.publish, topic)
    refused(LimitError, words, router.mailbox, topic)
""")


def test_a_mailbox_takes_memory_only_for_what_it_holds():
    check(
        """
from itertools import repeat

router = Router()
roomy = [router.mailbox("idle", capacity=2**31 - 1) for _ in range(1000)]
refused(InputError, "capacity", router.mailbox, "t", capacity=0)
refused(InputError, "capacity", router.mailbox, "t", capacity=2**63)
strict = router.mailbox("strict", capacity=40_960, on_full="error")
assert router.publish_many("strict", range(40_960)) == 40_960
refused(MailboxFullError, "40,960", router.publish_many, "strict", repeat(None))
latest = router.mailbox("t:*", on_full="drop_oldest")
for number in range(100_000):
    router.publish(f"t:{number}", bytes(1000))
assert (len(latest), latest.dropped) == (4096, 100_000 - 4096)
""",
        megabytes=64,
    )


@pytest.mark.parametrize(
    ("setting", "limit"), [("64KB", 32 * 1024), pytest.param("16MB", 8 << 20, marks=pytest.mark.slow)]
)
def test_a_payload_and_a_result_at_the_brokers_maximum(tmp_path, setting, limit):
    with Server(tmp_path, f"max_payload: {setting}") as server:
        check(
            f"""
with Dispatcher({server.new_url()!r}) as d:
    d.worker("t", lambda task: task.payload + task.goal)
    largest = "x" * ({limit} - 2)
    assert d.submit("t", largest).result(60) == largest
    refused(TaskFailed, "{limit:,} bytes", d.submit("t", largest, goal="x").result, 60)
    for size in ({limit} - 1, 4 * {limit}):
        refused(LimitError, "{limit:,} bytes", d.submit, "t", "x" * size)
""",
            megabytes=512,
        )


@pytest.fixture(params=["sqlite", "nats"])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'tasks.db'}"
    else:
        with Server(tmp_path) as server:
            yield server.new_url()


def command(url, *arguments):
    done = run_capped([*arguments, "--queue", url], megabytes=192)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_commands_on_ten_times_the_usual_tasks(url, tmp_path, count=20_000):
    lines = (json.dumps({"type": "t", "goal": f"Review change {number}", "payload": number}) for number in range(count))
    (tmp_path / "tasks.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert len(set(command(url, "submit", "--file", tmp_path / "tasks.jsonl").split())) == count
    assert json.loads(command(url, "status", "--json"))["types"]["t"]["waiting"] == count
    assert len(command(url, "tasks", "list").splitlines()) == 1 + count
    assert len(json.loads(command(url, "tasks", "list", "--json"))) == count


@pytest.mark.slow
def test_counting_and_listing_do_not_hold_all_payloads(url):
    check(f"""
with Dispatcher({url!r}) as d:
    ids = [d.submit("t", "x" * 900_000).id for _ in range(250)]
    assert all(map(d.cancel, ids))
""")
    assert json.loads(command(url, "status", "--json"))["types"]["t"]["cancelled"] == 250
    assert len(command(url, "tasks", "list").splitlines()) == 251
