"""A new task goes to a free worker of the same process in the commit that stores it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse import Dispatcher
from hermes_synapse.dispatch.queues.sqlite.address import url_of
from hermes_synapse.dispatch.queues.sqlite.file import File
from tests.support.tasks import PATIENCE, Overlap, echo, eventually, results


@pytest.fixture
def d(tmp_path):
    with Dispatcher(url_of(tmp_path / "q.db") + "?synchronous=normal", lease=3600) as dispatcher:
        yield dispatcher


def test_a_task_can_be_over_in_two_commits(d):
    def commits():
        statements.clear()
        d.submit("t").result(PATIENCE)
        return statements.count("COMMIT")

    statements = []
    d.worker("t", echo)
    d._node.queue._file.write(lambda connection: connection.set_trace_callback(statements.append))
    eventually(lambda: commits() == 2)


def test_racing_submitters_keep_to_the_agents_concurrency(d):
    overlap = Overlap(0.001)
    d.worker("t", overlap, concurrency=2)
    with ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(lambda number: d.submit("t", number).result(PATIENCE), range(300)))) == 300
    assert overlap.most <= 2


def test_it_does_not_overtake_a_task_that_the_workers_have_not_seen(d, tmp_path):
    order = []
    d.worker("t", lambda task: order.append(task.payload))
    with Dispatcher(url_of(tmp_path / "q.db")) as other:
        for number in range(0, 10, 2):
            results([other.submit("t", number), d.submit("t", number + 1)])
    assert order == list(range(10))


def test_ctrl_c_during_the_commit_costs_the_task_no_attempt(d, monkeypatch):
    def interrupted(file, work, **options):
        value = write(file, work, **options)
        if isinstance(value, tuple) and len(value) == 2 and value[1][0].status == "running":
            raise KeyboardInterrupt
        return value

    def interrupted_id():
        ids.append(str(len(ids)))
        try:
            d.submit("t", id=ids[-1], retries=0)
        except KeyboardInterrupt:
            return ids[-1]

    write, ids = File.write, []
    d.worker("t", lambda task: task.attempt)
    monkeypatch.setattr(File, "write", interrupted)
    assert d.result(eventually(interrupted_id), PATIENCE) == 1
