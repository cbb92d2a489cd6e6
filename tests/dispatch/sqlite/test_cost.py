"""Costs, counted in SQLite's steps and in signals rather than in time."""

import sqlite3
import time
from contextlib import closing

from hermes_synapse._core.submission import mint
from hermes_synapse.dispatch.options import make_template
from hermes_synapse.dispatch.queues import open_queue
from hermes_synapse.dispatch.queues.contract import Counts, Offer, Options, Record
from hermes_synapse.dispatch.queues.sqlite.address import url_of
from hermes_synapse.dispatch.switchboard import Switchboard
from tests.support.tasks import eventually


def opened(path, board=None):
    return closing(open_queue(url_of(path) + "?synchronous=normal", Options(board or Switchboard(), 30, 1e6, 1e6)))


def add(queue, count, type="t", **options):
    template = make_template(type, options)
    return [r.id for r in queue.add([mint(template, n, "", 99, time.time()) for n in range(count)], 10**6)]


def steps_of_one_task(path, others):
    with opened(path) as queue:
        queue.update(add(queue, others, batch="b"), Record.cancel)
        add(queue, others, priority="high", not_before=time.time() + 1e6)
        add(queue, others, batch="b", expires=time.time() + 1e6)
        add(queue, others, agent="someone")
        add(queue, others, "other")
        queue.sweep()
        steps = []
        queue._file.write(lambda connection: connection.set_progress_handler(lambda: steps.append(1), 1))
        add(queue, 1)
        assert queue.addressed("t") == ["someone"]
        [record] = queue.claim("t", "", 1, Offer("a", 30)).records
        queue.update([record.id], lambda found, now: found.succeed(record.token, b"1", now))
        assert [found.id for _, found in queue.log("b", others, 10)] == [record.id]
        assert queue.pending("b")
        assert queue.get([record.id])[0].result == b"1"
        queue.sweep()
        return len(steps)


def test_a_task_costs_the_same_whatever_else_the_queue_holds(tmp_path):
    assert 100 < steps_of_one_task(tmp_path / "large.db", 1000) < 1.1 * steps_of_one_task(tmp_path / "small.db", 10)


def test_a_wal_that_a_reader_made_long_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setattr("hermes_synapse.dispatch.queues.sqlite.file._LONG_WAL_BYTES", 1 << 20)
    with opened(tmp_path / "q.db") as queue:
        queue.sweep()
        with closing(sqlite3.connect(tmp_path / "q.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM totals").fetchall()
            for _ in range(6):
                add(queue, 1000)
        assert (tmp_path / "q.db-wal").stat().st_size > 1 << 20
        queue.sweep()
        assert (tmp_path / "q.db-wal").stat().st_size == 0


def test_another_process_wakes_workers_and_only_the_waiters_concerned(tmp_path):
    board, stirs, woken = Switchboard(), [], []
    board.stirrers["t"] = stirs.append
    with opened(tmp_path / "q.db", board), opened(tmp_path / "q.db") as other:
        time.sleep(0.2)
        stirs.clear()
        time.sleep(0.2)
        assert not stirs
        ids = add(other, 50)
        eventually(lambda: stirs)
        time.sleep(0.2)
        for id in ids:
            board.watch(id, woken.append)
        other.update(ids[:1], Record.cancel)
        assert set(eventually(lambda: woken)) == {ids[0]}


def test_a_result_that_was_just_recorded_is_not_read_back(tmp_path):
    with opened(tmp_path / "q.db") as queue:
        done, waiting = add(queue, 2)
        queue.claim("t", "", 1, Offer("a", 30))
        queue.update([done], lambda found, now: found.succeed(found.token, b"1", now))
        statements = []
        queue._file.write(lambda connection: connection.set_trace_callback(statements.append))
        statements.clear()
        assert queue.get([done])[0].result == b"1"
        assert not statements
        assert [record and record.status for record in queue.get([waiting, "unknown", done])] == [
            "waiting",
            None,
            "done",
        ]


def test_a_claim_is_not_read_back_yet_what_another_process_did_to_it_stands(tmp_path):
    def succeed(found, now):
        return found.succeed(1, b"1", now)

    with opened(tmp_path / "q.db") as queue, opened(tmp_path / "q.db") as other:
        alone, kept, cancelled = add(queue, 3, batch="b")
        queue.claim("t", "", 3, Offer("a", 30))
        statements = []
        queue._file.write(lambda connection: connection.set_trace_callback(statements.append))
        assert queue.update([alone], succeed)[0].status == "done"
        assert not [each for each in statements if "FROM tasks" in each]
        other.update([cancelled], Record.cancel)
        assert [record and record.status for record in queue.update([kept, cancelled], succeed)] == ["done", None]
        assert [(at, record.id) for at, record in other.log("b", 0, 9)] == [(1, alone), (2, cancelled), (3, kept)]
        assert queue.counts() == {"t": Counts(done=2, cancelled=1)}
        queue.update([cancelled], Record.requeue)
        assert (queue.counts()["t"].waiting, queue.counts()["t"].cancelled) == (1, 0)


def test_tasks_that_share_a_statement_are_each_checked_and_stored(tmp_path):
    with opened(tmp_path / "q.db") as queue, opened(tmp_path / "q.db") as other:
        ids = add(queue, 270) + add(queue, 3) + add(queue, 11) + add(queue, 20)
        assert len(queue.claim("t", "", 300, Offer("a", 30)).records) == 300
        other.update(ids[290:291], Record.cancel)
        for some in (ids[:284], ids[284:300]):
            queue.update(some, lambda found, now: found.succeed(1, b"null", now))
        expected = ["done"] * 290 + ["cancelled"] + ["done"] * 9 + ["waiting"] * 4
        assert [record.status for record in other.get(ids)] == expected
