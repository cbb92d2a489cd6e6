"""Quick tasks that are submitted one after another are claimed together, and none is left waiting."""

import pytest

from hermes_synapse import Dispatcher
from hermes_synapse._core.submission import mint
from hermes_synapse.dispatch.options import make_template
from hermes_synapse.dispatch.queues.contract import Offer
from hermes_synapse.dispatch.queues.sqlite.address import url_of
from hermes_synapse.dispatch.switchboard import Switchboard
from tests.dispatch.sqlite.test_cost import add, opened
from tests.support.tasks import eventually


@pytest.fixture
def stirs():
    return []


@pytest.fixture
def bursting(tmp_path, monkeypatch, stirs):
    monkeypatch.setattr("hermes_synapse.dispatch.queues.sqlite.burst._PAUSE", 3600)
    board = Switchboard()
    board.stirrers["t"] = stirs.append
    with opened(tmp_path / "q.db", board) as queue:
        for _ in range(5):
            add(queue, 1)
        yield queue


def test_a_worker_is_told_when_to_come_back_and_at_once_if_a_result_is_wanted(bursting, stirs):
    records, wait = bursting.claim("t", "", 100, Offer("a", 30))
    assert not records
    assert 0 < wait < 3601
    stirs.clear()
    ids = add(bursting, 1)
    assert not stirs
    bursting.get(ids)
    assert stirs
    assert len(bursting.claim("t", "", 100, Offer("a", 30)).records) == 6


def test_a_worker_that_takes_one_task_at_a_time_is_never_held_off(bursting):
    assert len(bursting.claim("t", "", 1, Offer("a", 30)).records) == 1
    assert not bursting.claim("t", "", 100, Offer("b", 30)).records
    assert len(bursting.claim("t", "", 1, Offer("a", 30)).records) == 1


def test_a_worker_that_has_emptied_the_lane_during_a_pause_hears_of_the_next_task(bursting, stirs):
    assert not bursting.claim("t", "", 100, Offer("a", 30)).records
    assert len(bursting.claim("t", "", 7, Offer("a", 30)).records) == 5
    stirs.clear()
    add(bursting, 1)
    assert stirs


def test_all_run_in_order_though_no_one_asks_for_a_result(tmp_path):
    ran = []
    with Dispatcher(url_of(tmp_path / "q.db") + "?synchronous=normal") as d:
        d.worker("t", lambda task: ran.append(task.payload))
        for number in range(300):
            d.submit("t", number)
        eventually(lambda: len(ran) == 300)
    assert ran == list(range(300))


def test_a_repeated_add_stores_and_counts_a_task_once(tmp_path):
    with opened(tmp_path / "q.db") as queue:
        first, second, third = (mint(make_template("t", {}), n, "", 99, queue.now()) for n in range(3))
        queue.add([first], 3)
        assert [record.id for record in queue.add([second, first], 3)] == [second.id, first.id]
        assert queue.add([third], 3) == [third]
        assert queue.counts()["t"].waiting == 3
