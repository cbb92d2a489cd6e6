"""What is stored, and a broker that is full, gone or on another clock."""

import signal
import time
from contextlib import closing

import pytest

from hermes_synapse import Dispatcher, InputError, LimitError, StorageError
from hermes_synapse.dispatch.queues.nats import consumer
from hermes_synapse.dispatch.queues.nats.address import parse
from hermes_synapse.dispatch.queues.nats.layout import open_layout
from hermes_synapse.dispatch.queues.nats.link import Link
from tests.support.nats import Server, api, cluster, stream_info, stream_name
from tests.support.tasks import PATIENCE, Held, echo, eventually, results


def stored(url, kind, what="messages"):
    return stream_info(url, kind)["state"][what]


def unacknowledged(url):
    return sum(each["num_ack_pending"] for each in api(url, f"CONSUMER.LIST.{stream_name(url, 'work')}")["consumers"])


def test_namespaces_keep_queues_apart(common_server):
    with Dispatcher(common_server.new_url()) as one, Dispatcher(common_server.new_url()) as other:
        other.worker("t", echo)
        waiting = one.submit("t", 1, id="same")
        assert other.submit("t", 2, id="same").result(PATIENCE) == 2
        assert waiting.info().status == "waiting"


@pytest.mark.parametrize(
    ("description", "cause"), [("hermes-synapse queue, format 2", "needs a newer"), ("orders", "another program")]
)
def test_a_newer_or_foreign_stream_is_left_alone(url, description, cause):
    Dispatcher(url).close()
    config = stream_info(url, "work")["config"] | {"description": description}
    api(url, f"STREAM.UPDATE.{stream_name(url, 'work')}", config)
    with pytest.raises(StorageError, match=cause):
        Dispatcher(url)


def test_replicas_that_cannot_be_had_are_refused(url):
    with pytest.raises(InputError, match="needs a cluster"):
        Dispatcher(f"{url}&replicas=3")
    Dispatcher(url).close()
    with pytest.raises(InputError, match="exists with 1"):
        Dispatcher(f"{url}&replicas=3")


def test_the_brokers_max_payload_is_a_named_limit(url):
    largest = "x" * (1024 * 1024 - 32 * 1024 - 2)
    with Dispatcher(url) as d, Dispatcher(url) as worker:
        with pytest.raises(LimitError, match="limit of 1,015,808 bytes"):
            d.submit("t", largest + "x")
        with pytest.raises(LimitError, match="max_payload"):
            d.submit("t", largest, goal=largest)
        assert stored(url, "work") == 0
        worker.worker("t", echo)
        assert results(d.submit_many("t", [largest] * 3)) == [largest] * 3
        assert [info.result for info in d.tasks()] == [largest] * 3


def test_a_full_bucket_refuses_new_tasks_and_still_drains(url):
    handles = []
    with Dispatcher(f"{url}&max_bytes=200000") as d:
        with pytest.raises(StorageError, match=r"no room.*200,000"):
            handles.extend(d.submit("t", "x" * 3000) for _ in range(100))
        d.worker("t", lambda task: len(task.payload))
        assert set(results(handles)) == {3000}


def test_a_full_server_refuses_new_tasks_and_evicts_nothing(tmp_path):
    handles = []
    with Server(tmp_path, "jetstream { max_file_store: 1MB }") as server, Dispatcher(url := server.new_url()) as d:
        with pytest.raises(StorageError, match="no room"):
            handles.extend(d.submit("t", "x" * 100_000) for _ in range(100))
        with Dispatcher(url) as later:
            assert {later.info(handle.id).payload for handle in handles} == {"x" * 100_000}


def test_an_outage_refuses_submits_and_keeps_a_finished_result(server):
    held = Held()
    with Dispatcher(server.new_url(), lease=2 * PATIENCE) as d:
        d.worker("t", held)
        running, waiting = d.submit_many("t", ["running", "waiting"])
        held.started()
        server.kill()
        held.let_go.set()
        with pytest.raises(StorageError, match=f"cannot connect to NATS at {server.address}"):
            d.submit("t", "refused")
        server.start()
        assert results([running, waiting, d.submit("t", "later")]) == ["running", "waiting", "later"]
    assert [task.payload for task in held.tasks] == ["running", "waiting", "later"]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs SIGSTOP")
def test_a_frozen_broker_refuses_submits_until_it_thaws(server):
    with Dispatcher(server.new_url()) as d:
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StorageError, match=server.address):
            d.submit("t", "refused")
        server.process.send_signal(signal.SIGCONT)
        d.submit("t", "later")
        assert [info.payload for info in d.tasks()] == ["later"]


def test_a_task_outlasts_the_consumer_of_an_agent_that_left(url, monkeypatch):
    monkeypatch.setattr(consumer, "_UNUSED_LANE", 10**9)
    with Dispatcher(url) as d:
        first, second = d.submit_many("t", range(2), agent="a")
        task = eventually(lambda: d.claim("t", agent="a"))
        eventually(lambda: stored(url, "work", "consumer_count") == 0)
        d.finish(task.id, task.token, "late")
        d.worker("t", echo, agent="a")
        assert results([first, second]) == ["late", 1]


def test_a_consumer_that_waits_for_tickets_that_are_gone_is_replaced(url, monkeypatch):
    monkeypatch.setattr(consumer, "_CHECK_EVERY", 0.5)
    with Dispatcher(url) as d:
        _, *cancelled = d.submit_many("t", range(4), not_before=time.time() + 3600)
        d.worker("t", echo)
        eventually(lambda: unacknowledged(url) == 4)
        for handle in cancelled:
            handle.cancel()
        eventually(lambda: unacknowledged(url) == 1)
        assert d.submit("t", "next").result(PATIENCE) == "next"


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_leases_follow_the_brokers_clock(url, monkeypatch, skew):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + skew)
    with Dispatcher(url) as d:
        handle = d.submit("t", retries=0)
        eventually(lambda: d.claim("t", agent="a", lease=600))
        record = d._node.queue.get([handle.id])[0]
    assert record.lease_until == pytest.approx(true_time() + 600, abs=PATIENCE)


def test_a_heartbeat_does_not_write_a_large_payload_again(url):
    with Dispatcher(url) as d:
        d.worker("t", lambda task: [task.progress(0.5), stored(url, "tasks", "first_seq")][1])
        assert d.submit("t", "x" * 100_000).result(PATIENCE) == stored(url, "tasks", "first_seq") == 1


def test_nothing_stays_in_the_broker_after_the_retentions(url):
    with Dispatcher(url, retention=0.2, id_retention=0.4) as d:
        d.submit("unserved", "x" * 10_000, batch="b").cancel()
        d.submit_many("t", ["x" * 10_000, "small"], batch="b")
        d.worker("t", echo)
        eventually(lambda: [stored(url, kind) for kind in ("tasks", "work", "batches")] == [0, 0, 0])


def test_a_new_in_flight_limit_counts_what_already_runs(url):
    with Dispatcher(url) as d:
        d.submit_many("t", range(2))
        first = eventually(lambda: d.claim("t", agent="a"))
        d.limit("t", in_flight=1)
        assert d.claim("t", agent="b") is None
        d.finish(first.id, first.token)
        assert eventually(lambda: d.claim("t", agent="b")).payload == 1


def test_a_task_that_does_not_start_costs_nothing_of_the_rate(url):
    with Dispatcher(url) as d:
        d.limit("t", rate=1e-6)
        d.submit_many("t", range(3), expires=time.time() - 60)
        d.submit("t", "fresh")
        d.submit("t", "too soon")
        assert eventually(lambda: d.claim("t", agent="a")).payload == "fresh"
        assert d.claim("t", agent="a") is None


def test_the_slot_of_a_dead_worker_comes_free(url):
    with Dispatcher(url) as d:
        d.limit("t", in_flight=1)
        d.submit("t")
        eventually(lambda: d.claim("t", agent="dead", lease=0.2))
        assert eventually(lambda: d.claim("t", agent="b")).attempt == 2


def test_a_cluster_keeps_three_copies_and_lets_one_of_two_racing_writes_win(tmp_path):
    with cluster(tmp_path) as nodes, closing(Link(address := parse(url := nodes.new_url()))) as link:
        bucket = open_layout(link, address.settings).tasks
        assert stream_info(url, "tasks")["config"]["num_replicas"] == 3
        keys = [f"k{number}" for number in range(50)]
        revisions = bucket.swap([(key, b"", 0) for key in keys])
        outcome = bucket.swap([(k, value, r) for k, r in zip(keys, revisions, strict=True) for value in (b"a", b"b")])
        assert [isinstance(each, int) for each in outcome] == [True, False] * 50
