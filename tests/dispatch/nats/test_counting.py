"""`status` and `tasks` on a bucket of many pages."""

import copy
import random
from collections import Counter
from itertools import islice

import pytest

from hermes_synapse import Dispatcher
from hermes_synapse.dispatch.info import STATUSES
from hermes_synapse.dispatch.queues.nats import store, stream, tally
from tests.support.tasks import eventually


@pytest.fixture(autouse=True)
def pages(monkeypatch):
    """Makes them short, and lists the sequence at which each one that is read begins."""
    read, page = [], stream.Stream.page
    monkeypatch.setattr(stream, "_PAGE", 10)
    monkeypatch.setattr(tally, "_STRETCH", 10)
    monkeypatch.setattr(stream.Stream, "page", lambda self, *start: read.append(start[0]) or page(self, *start))
    return read


def counted(d):
    return +Counter({(type, name): getattr(of, name) for type, of in d.status().items() for name in STATUSES})


def test_the_counts_follow_every_kind_of_change(url):
    dice, ids = random.Random(1), []
    with Dispatcher(url) as d:
        for _ in range(5):
            type = dice.choice("ab")
            ids += [h.id for h in d.submit_many(type, [dice.choice(["x", "x" * 5000]) for _ in range(8)], retries=0)]
            for task in filter(None, [d.claim(type, agent="a") for _ in range(3)][1:]):
                d.finish(task.id, task.token) if dice.random() < 0.5 else d.fail(task.id, task.token, "no")
            for id in dice.sample(ids, 3):
                dice.choice([d.cancel, d.requeue])(id)
            tasks = list(d.tasks())
            assert len(tasks) == len(ids)
            assert counted(d) == Counter((task.type, task.status) for task in tasks)
            oldest = min(task.created_at for task in tasks if (task.type, task.status) == (type, "waiting"))
            assert d._node.queue.counts()[type].oldest == oldest
        unfinished = +Counter({key: n for key, n in counted(d).items() if key[1] in ("waiting", "running")})
        with Dispatcher(url, retention=0.01, id_retention=0.01):
            eventually(lambda: counted(d) == unfinished)


def test_only_what_has_changed_is_read_again(url, pages):
    with Dispatcher(url) as d:
        handles = d.submit_many("t", range(200))
        d.status()
        handles[77].cancel()
    with Dispatcher(url) as d:
        pages.clear()
        assert counted(d) == {("t", "waiting"): 199, ("t", "cancelled"): 1}
        assert pages == [71, 201]


def test_a_server_that_still_counts_a_message_that_has_gone_hides_no_change(url, monkeypatch):
    def stale(self, sequence):
        number, doubt = count_before(self, sequence)
        return number - (40 < sequence <= 78), doubt

    count_before = stream.Stream.count_before
    with Dispatcher(url) as d:
        handles = d.submit_many("t", range(100))
        d.status()
        handles[77].cancel()
        monkeypatch.setattr(stream.Stream, "count_before", stale)
        assert counted(d) == counted(d) == {("t", "waiting"): 99, ("t", "cancelled"): 1}


def test_writers_keep_the_counts_ready(url, monkeypatch):
    monkeypatch.setattr(store, "_MILESTONE", 50)
    monkeypatch.setattr(tally, "_REST", 0)
    with Dispatcher(url) as d:
        d.submit_many("t", range(50))
        eventually(lambda: sum(stretch.messages for stretch in d._node.queue._tally._load()) == 50)


def test_a_slow_count_is_not_repeated_at_once_and_status_stays_exact(url, pages, monkeypatch):
    monkeypatch.setattr(tally, "_SWEEP_SECONDS", -1)
    monkeypatch.setattr(tally, "_REST", 1e9)
    with Dispatcher(url) as d:
        d.submit_many("t", range(50))
        shared = d._node.queue._tally
        counter = tally.Tally(copy.copy(shared._store), shared._control)  # apart from the Dispatcher's own sweeps
        for _ in range(3):
            counter._store.passed_milestone = True
            counter.sweep()
        assert pages == [1]
        assert counted(d) == {("t", "waiting"): 50}


@pytest.mark.parametrize("damage", [b"?", tally.zlib.compress(b'[[900, 30, {"gone": [30, 0, 0, 0, 0, 1.0]}]]')])
def test_stored_counts_that_are_wrong_are_replaced(url, damage):
    with Dispatcher(url) as d:
        d.submit_many("t", range(30))
        d._node.queue._tally._control.write([("tally", damage)])
        assert counted(d) == {("t", "waiting"): 30}


def test_a_listing_ends_although_the_queue_is_written_all_the_while(url):
    with Dispatcher(url) as d:
        d.submit_many("t", range(25))
        listed = []
        for task in islice(d.tasks(), 100):
            listed.append(task.id)
            if len(listed) % 2 or len(listed) > 40:
                d.submit("t")
        assert 25 <= len(set(listed)) == len(listed) < 100
