import asyncio
import functools
import threading

import pytest

from hermes_synapse import InputError
from hermes_synapse.router import ClosedError, MailboxTimeoutError, RequestError

pytestmark = pytest.mark.native


def in_a_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 60))

    return run


async def started(awaitable):
    task = asyncio.ensure_future(awaitable)
    await asyncio.sleep(0)
    return task


@in_a_loop
async def test_a_task_reads_what_a_thread_publishes(router):
    box = router.mailbox("t", capacity=8, block_timeout=None)
    publisher = threading.Thread(target=lambda: (router.publish_many("t", range(500)), box.close()))
    publisher.start()
    first, batch = await box.aget(), await box.adrain(3, timeout=None)
    messages = [first, *batch] + [message async for message in box]
    publisher.join()
    assert [message.payload for message in messages] == list(range(500))


@in_a_loop
async def test_timeouts_and_closing(router):
    box = router.mailbox("t")
    with pytest.raises(TimeoutError, match="no message"):
        await box.aget(0.01)
    assert await box.adrain() == await box.adrain(timeout=0.01) == await box.adrain(0, timeout=None) == []
    one, batch = await started(box.aget()), await started(box.adrain(timeout=None))
    router.close()
    with pytest.raises(ClosedError):
        await one
    assert await batch == []


@pytest.mark.parametrize("steps", ["cancel publish", "publish cancel", "publish pause cancel"])
@in_a_loop
async def test_a_cancelled_reader_leaves_the_message_to_the_next(router, steps):
    box = router.mailbox("t")
    cancelled, next_in_line = await started(box.aget()), await started(box.aget())
    for step in steps.split():
        if step == "pause":
            await asyncio.sleep(0)
        else:
            assert cancelled.cancel() if step == "cancel" else router.publish("t", 1)
    assert (await next_in_line).payload == 1
    assert cancelled.cancelled()


def test_a_reader_on_a_stopped_loop_does_not_hold_up_the_others(router, background):
    box, loop = router.mailbox("t"), asyncio.new_event_loop()
    stranded = loop.run_until_complete(started(box.aget()))
    reader = background(box.get)
    router.publish("t", 1)
    assert reader.result(60).payload == 1
    router.publish("t", 2)
    assert loop.run_until_complete(stranded).payload == 2
    loop.close()


@in_a_loop
async def test_an_async_handler_runs_on_its_loop_in_order_and_survives_failures(router, failures):
    seen, thread = [], threading.current_thread()

    async def handler(message):
        await asyncio.sleep(0.01 if message.payload == 0 else 0)
        if message.payload in (1, 2):
            raise [KeyError, asyncio.CancelledError][message.payload - 1]
        seen.append((message.payload, threading.current_thread()))
        message.reply("done")

    subscription = router.subscribe("t", handler)
    await asyncio.to_thread(router.publish_many, "t", range(4))
    assert await router.arequest("t", 4) == "done"
    assert seen == [(0, thread), (3, thread), (4, thread)]
    for payload in (1, 2):
        with pytest.raises(RequestError):
            await router.arequest("t", payload)
    assert [type(error) for error in failures] == [KeyError, asyncio.CancelledError] * 2
    assert subscription.errors == 4
    failures.clear()


@in_a_loop
async def test_methods_partials_and_objects_can_be_async_handlers(router):
    class Echo:
        async def __call__(self, message):
            message.reply(message.payload)

    for handler in (Echo(), Echo().__call__, functools.partial(Echo.__call__, None)):
        with router.subscribe("t", handler):
            assert await router.arequest("t", 7) == 7


@in_a_loop
async def test_an_async_handler_finishes_what_was_delivered_before_the_close(router):
    seen = asyncio.Queue()
    with router.subscribe("t", seen.put):
        router.publish_many("t", [1, 2])
    assert router.publish("t", 3) == 0
    assert [(await seen.get()).payload for _ in range(2)] == [1, 2]


@pytest.mark.parametrize("busy", [False, True])
def test_an_async_handler_ends_with_its_loop(router, busy):
    async def for_ever(message):
        await asyncio.Event().wait()

    async def main():
        subscription = router.subscribe("t", for_ever)
        if busy:
            router.publish_many("t", [1, 2])
            await asyncio.sleep(0.01)
        return subscription

    assert asyncio.run(main()).closed


@in_a_loop
async def test_the_backlog_of_an_async_handler_is_bounded(router):
    subscription = router.subscribe("t", asyncio.Queue().put)
    with pytest.raises(MailboxTimeoutError, match="the one that reads it") as caught:
        router.publish_many("t", range(100_000))
    assert caught.value.delivered == len(subscription.drain()) == 65_536


def test_a_coroutine_is_never_dropped_in_silence(router, failures):
    async def handler(message):
        raise AssertionError

    with pytest.raises(InputError, match="event loop"):
        router.subscribe("t", handler)
    router.subscribe("t", lambda message: handler(message))
    router.publish("t")
    assert "nobody would await" in str(failures.pop())
