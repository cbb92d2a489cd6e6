import gc
import sys
import weakref
from contextlib import suppress

import pytest

from hermes_synapse import SynapseError
from hermes_synapse.router import Message, Router

pytestmark = pytest.mark.native


class Thing:
    def __call__(self, message):
        pass


class Finalizer:
    def __init__(self, action):
        self.action = action

    def __del__(self):
        self.action()


def test_cycles_through_handlers_and_unread_messages_are_collected():
    def tangle():
        router, handler = Router(), Thing()
        handler.subscription = router.subscribe("t", handler, group="g")
        box = router.mailbox("t")
        router.publish("t", (router, box, handler))
        return [weakref.ref(item) for item in (router, box, handler)]

    def routers():
        gc.collect()
        return sum(type(item) is Router for item in gc.get_objects())

    before = routers()
    references = tangle()
    assert routers() == before  # Weak references alone also die when a cycle is found but cannot be broken.
    assert [reference() for reference in references] == [None] * 3


def test_handlers_and_payloads_are_released_at_once(router):
    handler, payload = Thing(), Thing()
    references = weakref.ref(handler), weakref.ref(payload)
    subscription, box = router.subscribe("t", handler), router.mailbox("t")
    router.publish("t", payload)
    subscription.close()
    box.close()
    del handler, payload, box
    assert [reference() for reference in references] == [None, None]


def test_no_path_keeps_a_reference_or_an_object():
    router, payload = Router(on_error=lambda *report: None), Thing()

    def every_path(number):
        topic, group = f"t:\ud800:{number}", f"g{number}"
        with (
            router.subscribe(topic, lambda message: 1 / 0, group=group),
            router.subscribe(topic, lambda message: message.reply(payload)),
            router.mailbox(topic, capacity=1, on_full="drop_oldest") as dropping,
        ):
            router.request(topic, payload)
            with router.mailbox("t:**", capacity=1, block_timeout=1e-6), suppress(SynapseError):
                router.publish_many(topic, [payload] * 2)
            dropping.drain()
            with suppress(TimeoutError):
                dropping.get(1e-6)

    def in_use(numbers):
        for number in numbers:
            every_path(number)
        gc.collect()
        return sys.getrefcount(payload), len(gc.get_objects()), sys.getallocatedblocks()

    before, after = in_use(range(100)), in_use(range(100, 1100))
    assert after[0] == before[0]
    assert after[1] - before[1] < 200
    assert after[2] - before[2] < 500


def test_the_finalizer_of_a_dropped_payload_may_use_the_mailbox(router):
    box = router.mailbox("t", capacity=1, on_full="drop_oldest")
    router.publish("t", Finalizer(lambda: router.publish("t", "last words")))
    router.publish("t", "newer")
    assert ([message.payload for message in box.drain()], box.dropped) == (["last words"], 2)


def test_the_collector_may_re_enter_at_any_allocation(router):
    box, read, sent = router.mailbox("t", capacity=10**6), [], []

    def meddle(phase, _):
        if phase == "start":
            read.extend(box.drain(2))
            with router.subscribe("t", id, group="g"):
                sent.append(router.publish("t"))

    threshold = gc.get_threshold()
    gc.callbacks.append(meddle)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        held = []
        for _ in range(1000):
            with router.subscribe("*", id, group="g"):
                router.publish_many("t", range(3))
                held.append(box.drain())
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(meddle)
    read += [message for batch in [*held, box.drain()] for message in batch]
    assert set(sent) == {2}
    assert len(set(read)) == len(read) == 3000 + len(sent)


def test_a_long_chain_of_messages_is_freed():
    message = innermost = Thing()
    reference = weakref.ref(innermost)
    for _ in range(200_000):
        message = Message("t", message)
    del message, innermost
    assert reference() is None


def test_twenty_thousand_subscriptions_come_and_go(router):
    subscriptions = [router.subscribe(pattern, id) for number in range(10_000) for pattern in ("all", f"one:{number}")]
    assert (router.publish("all"), router.publish("one:9999")) == (10_000, 1)
    for subscription in subscriptions[:-2]:
        subscription.close()
    assert [router.publish(topic) for topic in ("all", "one:9998", "one:9999")] == [1, 0, 1]
