"""Every use of one router at once, from many threads, until `SOAK_SECONDS` have passed. Nothing may be left behind."""

import asyncio
import ctypes
import os
import sys
import threading
from collections import Counter
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count

import pytest
from cffi import FFI

from hermes_synapse import LimitError
from hermes_synapse.router import MailboxFullError, RequestError, Router
from tests.support.leaks import leaks, usage

pytestmark = pytest.mark.native

SECONDS = float(os.environ.get("SOAK_SECONDS", "0"))
PATIENCE = 120
SENDERS, EACH = ("ana", "bo", "陈"), 60
ALL = len(SENDERS) * EACH
CARGO, TRACE = object(), "-".join(["a", "trace"])
"""In the messages, so that their reference counts show one that is kept."""

ffi = FFI()
ffi.cdef(Router.C_DECLARATIONS)
_numbers = count()


class Planned(Exception):
    pass


def together(*jobs):
    """The results of jobs that each get a thread. Those are daemons, so that a deadlock fails and does not hang."""

    def run(job, future):
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    futures = [Future() for _ in jobs]
    threads = [threading.Thread(target=run, args=pair, daemon=True) for pair in zip(jobs, futures, strict=True)]
    for thread in threads:
        thread.start()
    results = [future.result(PATIENCE) for future in futures]
    for thread in threads:
        thread.join()
    return results


def flood(router, topic):
    """Each sender publishes its numbers in order. Returns the deliveries that the calls reported."""

    def send(sender):
        delivered = 0
        for number in range(EACH):
            try:
                delivered += router.publish(topic, (number, CARGO), sender=sender, trace_id=TRACE)
            except MailboxFullError as error:
                delivered += error.delivered
        return delivered

    return sum(together(*(partial(send, sender) for sender in SENDERS)))


def flood_and_close(router, topic, *boxes):
    try:
        return flood(router, topic)
    finally:
        for box in boxes:
            box.close()


def check_order(*readers, total=ALL):
    """Each reader has each sender's messages in order, and between them they have `total`, none twice."""
    for messages in readers:
        for sender in SENDERS:
            numbers = [message.payload[0] for message in messages if message.sender == sender]
            assert numbers == sorted(numbers)
    received = [(message.sender, message.payload[0]) for messages in readers for message in messages]
    assert len(received) == len(set(received)) == total


def fan_out(router, topic):
    heard = [[] for _ in range(12)]
    with ExitStack() as stack:
        for index, messages in enumerate(heard):
            pattern = f"{topic}:{('x', '*', '**')[index % 3]}"
            stack.enter_context(router.subscribe(pattern, messages.append, agent=None if index else SENDERS[0]))
        assert flood(router, f"{topic}:x") == 12 * ALL - EACH
    check_order(heard[0], total=ALL - EACH)
    for messages in heard[1:]:
        check_order(messages)


def coming_and_going(router, topic):
    def churn():
        for number in range(300):
            with (
                router.subscribe(f"{topic}:*", passing.append, group=f"{topic} {number}") as handler,
                router.mailbox(f"{topic}:**") as box,
                router.subscribe(f"{topic}:{number}:\ud800:*", passing.append),
            ):
                pass
            yield handler.delivered + len(box)

    steady, passing = [], []
    with router.subscribe(f"{topic}:x", steady.append):
        delivered, *others = together(partial(flood, router, f"{topic}:x"), *[lambda: sum(churn())] * 2)
    assert delivered == ALL + sum(others)
    check_order(steady)


def full_mailbox(on_full, router, topic):
    def in_batches():
        messages = []
        while batch := box.drain(3, timeout=None):
            messages += batch
        return messages

    box = router.mailbox(topic, capacity=2, on_full=on_full, block_timeout=None)
    delivered, *readers = together(partial(flood_and_close, router, topic, box), partial(list, box), in_batches)
    assert delivered == box.delivered == ALL - box.dropped * (on_full == "error")
    assert on_full != "block" or not box.dropped
    check_order(*readers, total=ALL - box.dropped)


def impatient_publishers(router, topic):
    box = router.mailbox(topic, capacity=1, block_timeout=1e-5)
    delivered, messages = together(partial(flood_and_close, router, topic, box), partial(list, box))
    check_order(messages, total=delivered)
    assert delivered + box.dropped == ALL


def group(router, topic):
    handled = []
    boxes = [router.mailbox(topic, group=topic, capacity=4, block_timeout=None) for _ in range(2)]
    with router.subscribe(topic, handled.append, group=topic):
        send = partial(flood_and_close, router, topic, *boxes)
        delivered, *readers = together(send, *(partial(list, box) for box in boxes))
    assert delivered == ALL
    check_order(handled, *readers)


def requests(router, topic):
    def serve():
        return sum(message.reply((message.payload, CARGO)) for message in box)

    def ask(sender):
        for number in range(EACH):
            assert router.request(topic, (sender, number), timeout=None) == ((sender, number), CARGO)
            with pytest.raises(RequestError):
                router.request(f"{topic}:nobody", CARGO)

    def ask_all():
        with box:
            together(*(partial(ask, sender) for sender in SENDERS))

    box = router.mailbox(topic, capacity=2, block_timeout=None)
    assert sum(together(serve, serve, ask_all)[:2]) == ALL


def in_asyncio(router, topic):
    async def read(box):
        return [message async for message in box]

    async def main():
        async def handle(message):
            handled.append(message)
            message.reply(CARGO)

        async def give_up_often():
            while not box.closed:
                reader = asyncio.ensure_future(box.aget())
                await asyncio.sleep(0.001)
                reader.cancel()
                (outcome,) = await asyncio.gather(reader, return_exceptions=True)
                if not isinstance(outcome, BaseException):
                    snatched.append(outcome)

        handled, snatched, box = [], [], router.mailbox(topic, capacity=3, block_timeout=None)
        with router.subscribe(topic, handle):
            send = asyncio.to_thread(flood_and_close, router, topic, box)
            delivered, _, *readers = await asyncio.gather(send, give_up_often(), read(box), read(box))
            assert await router.arequest(topic, timeout=None) is CARGO
        assert delivered == 2 * ALL
        check_order(snatched, *readers)
        check_order(handled[:-1])

    asyncio.run(main())


def raising_and_re_entering(router, topic):
    def fail(message):
        raise Planned(message)

    def re_enter(message):
        once = []
        with router.subscribe(f"{topic}:{message.sender}", once.append):
            router.publish(f"{topic}:{message.sender}", message.payload, sender=message.sender)
        echoes.extend(once)

    def loop(message):
        with suppress(LimitError):
            router.publish(message.topic, CARGO)

    echoes = []
    with ExitStack() as stack:
        members = [stack.enter_context(router.subscribe(topic, each)) for each in [fail, id, id] * 3 + [re_enter]]
        assert flood(router, topic) == 10 * ALL
    assert [member.errors for member in members] == [ALL, 0, 0] * 3 + [0]
    check_order(echoes)
    with router.subscribe(topic, loop) as looping:
        together(*[partial(router.publish, topic)] * 2)
    assert looping.delivered == 2 * 101


def in_c(router, topic):
    def handle(message, _context):
        senders.append(ffi.unpack(message.sender.data, message.sender.size).decode())
        return 0

    senders = []
    with router.subscribe(topic, ffi.callback("syn_handler", handle), context=ffi.new("int *")):
        assert flood(router, topic) == ALL
    assert Counter(senders) == dict.fromkeys(SENDERS, EACH)


def abandoned_cycles(_router, topic):
    """Routers that nobody closes, for the collector to free on whichever thread it next runs."""
    for _ in range(50):
        router, held = Router(), [CARGO]
        held += router, router.subscribe(f"{topic}:*", held.append, group="g"), router.mailbox("**")
        assert router.publish_many(f"{topic}:x", [held] * 10, trace_id=TRACE) == 20


USES = (
    fan_out,
    coming_and_going,
    *(partial(full_mailbox, on_full) for on_full in ("block", "error", "drop_oldest")),
    impatient_publishers,
    group,
    requests,
    in_asyncio,
    raising_and_re_entering,
    in_c,
    abandoned_cycles,
)


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.timeout(SECONDS + 5 * PATIENCE)
def test_every_use_at_once_counts_exactly_and_leaves_nothing_behind(restless_threads):
    def all_uses():
        errors = router.stats()["errors"]
        together(*(partial(use, router, f"soak:{next(_numbers)}") for use in USES))
        assert reported == [Planned] * (3 * ALL)
        assert router.stats()["errors"] - errors == 3 * ALL
        assert not router.subscriptions()
        reported.clear()

    reported = []
    with Router(on_error=lambda error, message, subscription: reported.append(type(error))) as router:
        assert leaks(all_uses, [CARGO, TRACE, router], seconds=SECONDS) == {}
        print(router.stats(), usage([]))


def test_the_check_finds_planted_leaks():
    kept, watched = [], object()
    assert "objects" in leaks(lambda: kept.extend([] for _ in range(50)))
    assert "references" in leaks(lambda: kept.append(watched), [watched])
    if "C heap" in usage([]):
        libc, blocks = ctypes.CDLL(None), []
        libc.malloc.restype = ctypes.c_void_p
        assert "C heap" in leaks(lambda: blocks.append(libc.malloc(50_000)))
        for block in blocks:
            libc.free(ctypes.c_void_p(block))
