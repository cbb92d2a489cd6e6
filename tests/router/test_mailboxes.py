import _thread
import threading

import pytest

from hermes_synapse import InputError
from hermes_synapse.router import ClosedError, MailboxFullError, MailboxTimeoutError, RequestError, WaitTimeoutError

pytestmark = pytest.mark.native


def payloads(messages):
    return [message.payload for message in messages]


def test_single_and_batch_reads_keep_the_order(router):
    box = router.mailbox("t", capacity=10**12)
    router.publish_many("t", range(100))
    assert box.get().payload == 0
    assert payloads(box.drain(2)) == [1, 2]
    assert box.drain(0) == []
    assert len(box) == 97
    assert payloads(box.drain()) == list(range(3, 100))
    assert box.drain() == box.drain(timeout=0.01) == []
    assert box


@pytest.mark.parametrize("timeout", [0, -1, 0.01])
def test_a_timeout_is_the_builtin_kind(router, timeout):
    with pytest.raises(TimeoutError, match="no message on 't'"):
        router.mailbox("t").get(timeout)


@pytest.mark.parametrize("timeout", [None, 1e300, float("inf"), 60])
def test_readers_wait_for_a_message(router, background, timeout):
    first, second = router.mailbox("t"), router.mailbox("t")
    one, batch = background(first.get, timeout), background(second.drain, timeout=timeout)
    router.publish("t", 1)
    assert batch.result(60) == [one.result(60)]


@pytest.mark.parametrize(
    "options", [{"capacity": 0}, {"capacity": 2**64}, {"on_full": "drop"}, {"block_timeout": float("nan")}]
)
def test_bad_options_are_refused(router, options):
    with pytest.raises(InputError):
        router.mailbox("t", **options)
    assert not router.has_subscribers("t")


def test_drop_oldest_keeps_the_newest(router):
    box = router.mailbox("t", capacity=3, on_full="drop_oldest")
    assert router.publish_many("t", range(10)) == 10
    assert (payloads(box.drain()), box.dropped) == ([7, 8, 9], 7)


@pytest.mark.parametrize(
    ("options", "kind"), [({"on_full": "error"}, MailboxFullError), ({"block_timeout": 0.01}, TimeoutError)]
)
def test_a_refusal_is_raised_after_the_others_have_the_message(router, options, kind):
    full = [router.mailbox("t", capacity=2, **options) for _ in range(2)]
    roomy, rest = router.mailbox("t"), iter(range(5))
    with pytest.raises(kind, match="capacity of 2") as caught:
        router.publish_many("t", rest)
    assert (caught.value.published, caught.value.delivered, list(rest)) == (3, 7, [3, 4])
    assert [(payloads(box.drain()), box.dropped) for box in full] == [([0, 1], 1)] * 2
    assert payloads(roomy.drain()) == [0, 1, 2]


def test_a_drain_lets_every_blocked_publisher_in(router, background):
    box = router.mailbox("t", capacity=3, block_timeout=None)
    router.publish_many("t", range(3))
    blocked = [background(router.publish, "t", number) for number in (3, 4, 5)]
    assert not any(publisher.done() for publisher in blocked)
    box.drain(3)
    assert [publisher.result(60) for publisher in blocked] == [1, 1, 1]
    assert sorted(payloads(box.drain())) == [3, 4, 5]


def test_a_reader_does_not_wait_for_itself_for_ever(router):
    box = router.mailbox("t", capacity=1, block_timeout=None)
    router.publish("t")
    box.get()
    with pytest.raises(MailboxTimeoutError, match="the one that reads it"):
        router.publish_many("t", [1, 2])


def test_many_readers_share_the_messages(router, background):
    box = router.mailbox("t", capacity=4, block_timeout=None)
    readers = [background(payloads, box) for _ in range(6)]
    router.publish_many("t", range(2000))
    box.close()
    assert sorted(number for reader in readers for number in reader.result(60)) == list(range(2000))


@pytest.mark.parametrize("whole_router", [False, True])
def test_closing_ends_every_wait_and_keeps_the_messages(router, background, whole_router):
    empty, full = router.mailbox("empty"), router.mailbox("full", capacity=1, block_timeout=None)
    router.publish("full", "kept")
    readers, batch = [background(empty.get) for _ in range(2)], background(empty.drain, timeout=None)
    publisher = background(router.publish, "full", "too late")
    for target in [router] if whole_router else [empty, full]:
        target.close()
    assert all(isinstance(reader.exception(60), ClosedError) for reader in readers)
    assert batch.result(60) == []
    assert isinstance(publisher.exception(60), ClosedError) or publisher.result() == 0
    assert payloads(full) == ["kept"]


def test_a_message_for_a_group_outlives_the_member_it_waited_for(router, background):
    first, second = (router.mailbox("t", group="g", capacity=1, block_timeout=None) for _ in range(2))
    router.publish_many("t", [1, 2])
    publisher = background(router.publish, "t", 3)
    first.close()
    assert [second.get(60).payload, second.get(60).payload] == [2, 3]
    assert publisher.result(60) == 1


@pytest.mark.parametrize("wait", ["get", "drain", "iterate", "publish", "request"])
def test_ctrl_c_ends_every_wait(router, wait):
    """`interrupt_main` only sets a flag and wakes nobody, which is how Ctrl-C arrives on Windows."""
    box = router.mailbox("t", capacity=1, block_timeout=None)
    waits = {
        "get": box.get,
        "drain": lambda: box.drain(timeout=None),
        "iterate": lambda: list(box),
        "publish": lambda: router.publish_many("t", [1, 2]),
        "request": lambda: router.request("t", timeout=None),
    }
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        waits[wait]()
    box.drain()
    assert router.publish("t", 3) == 1
    assert box.get().payload == 3


def test_the_first_reply_answers_a_request(router):
    accepted = []
    for factor in (2, 3):
        router.subscribe("t", lambda message, factor=factor: accepted.append(message.reply(message.payload * factor)))
    assert router.request("t", 21, timeout=0) == 42
    router.publish("t", 1)
    assert accepted == [True, False, False, False]


def test_a_reply_may_come_from_another_thread_after_a_handler_failed(router, background, failures):
    router.subscribe("t", lambda _: 1 / 0)
    box = router.mailbox("t")
    background(lambda: box.get().reply(None))
    assert router.request("t") is None
    assert isinstance(failures.pop(), ZeroDivisionError)


def test_a_request_that_cannot_be_answered_fails_at_once(router, failures):
    with pytest.raises(RequestError, match="nobody subscribes"):
        router.request("t", timeout=None)
    router.subscribe("t", lambda _: 1 / 0)
    with pytest.raises(RequestError, match="every handler") as caught:
        router.request("t", timeout=None)
    assert caught.value.__cause__ is failures.pop()


def test_a_late_reply_is_told_so(router):
    box = router.mailbox("t")
    with pytest.raises(WaitTimeoutError, match="no reply on 't'"):
        router.request("t", timeout=0.01)
    assert box.get().reply(1) is False
    assert router.subscriptions() == [box]


def test_closing_the_router_ends_a_request(router, background):
    router.mailbox("t")
    request = background(router.request, "t", timeout=None)
    router.close()
    assert isinstance(request.exception(60), ClosedError)
