"""A writer that stops, for good or for a while, before each of its writes in turn."""

from contextlib import contextmanager, suppress
from itertools import count

import pytest

from hermes_synapse import Dispatcher, StorageError
from hermes_synapse.dispatch.queues.nats import store, stream
from tests.support.nats import stream_info
from tests.support.tasks import PATIENCE, echo, eventually

LARGE = "x" * 10_000


class Died(BaseException):
    pass


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(store, "_GRACE", 0.5)


def die():
    raise Died


@contextmanager
def interrupted(url, step, interruption=die):
    """A Dispatcher, and a function after which its write number `step` is preceded by `interruption()`."""
    with Dispatcher(url) as d, suppress(Died):
        link, writes = d._node.queue._store.bucket.link, count()

        def intercept(send):
            def checked(messages, *rest, **options):
                if messages and not messages[0][0].startswith("$JS.API") and next(writes) == step:
                    interruption()
                return send(messages, *rest, **options)

            return checked

        def arm():
            link.ask, link.tell = intercept(link.ask), intercept(link.tell)

        yield d, arm


def finish_all(url):
    """The batch's results once a healthy worker has been at it, with no ticket left behind."""
    with Dispatcher(url) as d:
        d.worker("t", echo)
        eventually(lambda: stream_info(url, "work")["state"]["messages"] == 0)
        assert all(info.status not in ("waiting", "running") for info in d.tasks())
        return [info.result for info in d.results("b", timeout=PATIENCE)]


# A submit writes a ticket, a place in the batch, the envelope and the task, and rings the bell.
@pytest.mark.parametrize(("step", "expected"), [(1, []), (2, []), (3, []), (4, [LARGE])], ids=range(1, 5))
def test_a_submit_that_dies_leaves_a_whole_task_or_none_and_can_be_repeated(url, step, expected):
    with interrupted(url, step) as (d, arm):
        arm()
        d.submit("t", LARGE, id="one", batch="b")
    assert finish_all(url) == expected
    with Dispatcher(url) as d:
        d.submit("t", LARGE, id="one", batch="b")
    assert finish_all(url) == [LARGE]


def test_a_submit_that_stalls_until_its_ticket_is_dropped_starts_over(url):
    meanwhile = []
    with interrupted(url, 3, lambda: meanwhile.append(finish_all(url))) as (d, arm):
        arm()
        d.submit("t", LARGE, batch="b")
    assert (meanwhile, finish_all(url)) == ([[]], [LARGE])


def test_the_envelope_of_a_submit_that_died_is_erased(url):
    with interrupted(url, 3) as (d, arm):
        arm()
        d.submit("t", LARGE, batch="b")
    assert stream_info(url, "tasks")["state"]["bytes"] > len(LARGE)
    with Dispatcher(url, retention=0.1):
        eventually(lambda: stream_info(url, "tasks")["state"]["bytes"] < len(LARGE))


def test_the_envelope_of_a_task_whose_eraser_died_is_still_deleted(url, monkeypatch):
    def cut_off(self, sequences):
        if sequences and not lost:
            lost.extend(sequences)
            raise StorageError("cut off")
        delete(self, sequences)

    lost, delete = [], stream.Stream.delete
    monkeypatch.setattr(stream.Stream, "delete", cut_off)
    with Dispatcher(url, retention=0.1) as d:
        handle = d.submit("t", LARGE)
        eventually(lambda: d._node.queue._janitor._control.read(["walk.erase"])[0])  # It has passed the envelope.
        handle.cancel()
        eventually(lambda: lost and stream_info(url, "tasks")["state"]["bytes"] < len(LARGE))
        assert handle.info().erased


# A result writes a place in the log and the task, drops the ticket, and rings the bell.
@pytest.mark.parametrize(("step", "expected"), [(1, "second"), (2, "first"), (3, "first")])
def test_a_worker_that_dies_while_recording_leaves_one_result(url, step, expected):
    with interrupted(url, step) as (d, arm):
        d.submit("t", "second", batch="b")
        task = eventually(lambda: d.claim("t", agent="a", lease=2))
        arm()
        d.finish(task.id, task.token, "first")
    assert finish_all(url) == [expected]


# A requeue writes a ticket, a place in the batch and the task, and rings the bell.
@pytest.mark.parametrize(("step", "expected"), [(1, None), (2, None), (3, "again")])
def test_a_requeue_that_dies_happens_wholly_or_not_at_all(url, step, expected):
    with interrupted(url, step) as (d, arm):
        (handle := d.submit("t", "again", batch="b")).cancel()
        arm()
        d.requeue(handle.id)
    assert finish_all(url) == [expected]
