"""The router against pyee, blinker, a bare loop and `queue.SimpleQueue`."""

from collections.abc import Iterator
from queue import SimpleQueue

from blinker import Signal
from pyee import EventEmitter

from benchmarks.measure import Row, at_least, at_most, best_times, duration
from benchmarks.suite.router import PAYLOAD, TOPIC, hundred_agents, no_ops, publish, publish_and_drain, router_with
from hermes_synapse.router import Router

ROUNDS = 60  # Many short rounds, so that each contender has some that nothing disturbs.


def rows() -> Iterator[Row]:
    yield from _fifty_callbacks()
    yield from _one_callback()
    yield _mailboxes()
    yield _hundred_agents()


def _pyee(handlers, times):
    emitter = EventEmitter()
    for handler in handlers:
        emitter.on(TOPIC, handler)

    def run():
        for _ in range(times):
            emitter.emit(TOPIC, PAYLOAD)

    return run


def _fifty_callbacks(times=500):
    handlers = no_ops(50)
    router, signal = router_with(handlers), Signal()
    for handler in handlers:
        signal.connect(handler, weak=False)

    def blinker():
        for _ in range(times):
            signal.send(PAYLOAD)

    def bare():
        for _ in range(times):
            for handler in handlers:
                handler(PAYLOAD)

    best = best_times(
        ROUNDS, ours=lambda: publish(router, times), pyee=_pyee(handlers, times), blinker=blinker, bare=bare
    )
    work, ours = "publish to 50 no-op callbacks", best["ours"]
    each = {name: duration(seconds / times) for name, seconds in best.items()}
    yield at_least(f"{work}, against pyee", best["pyee"] / ours, 3, detail=f"{each['ours']}; {each['pyee']}")
    yield at_least(f"{work}, against blinker", best["blinker"] / ours, 15, detail=f"{each['ours']}; {each['blinker']}")
    yield at_most(
        f"{work}, time over a bare loop's", ours / best["bare"], 1.25, detail=f"{each['ours']}; {each['bare']}"
    )


def _one_callback(times=10_000):
    handlers = no_ops(1)
    alone, crowded, empty = router_with(handlers), router_with(handlers, others=10_000), Router()

    def in_turn(router):
        """Between two topics, since the router remembers its match of the latest."""
        for _ in range(times):
            router.publish(TOPIC, PAYLOAD)
            router.publish("task:deploy", PAYLOAD)

    for router in (alone, crowded):
        router.subscribe("task:deploy", handlers[0])
    best = best_times(
        ROUNDS,
        alone=lambda: publish(alone, times),
        alone_in_turn=lambda: in_turn(alone),
        crowded_in_turn=lambda: in_turn(crowded),
        empty=lambda: publish(empty, times),
        pyee=_pyee(handlers, times),
    )
    work = "publish to 1 callback"
    each = {name: duration(seconds / times) for name, seconds in best.items()}
    yield at_least(f"{work}, against pyee", best["pyee"] / best["alone"], 3, detail=f"{each['alone']}; {each['pyee']}")
    few, many = best["alone_in_turn"] / 2 / times, best["crowded_in_turn"] / 2 / times
    detail = f"{duration(many)}; {duration(few)}"
    yield at_most(
        f"{work}, on two topics in turn, time with 10,000 other subscriptions", many / few, 1.5, detail=detail
    )
    yield Row("publish with no subscriber", each["empty"])


def _mailboxes(times=1000):
    router = Router()
    mailboxes, queues = [router.mailbox(TOPIC) for _ in range(50)], [SimpleQueue() for _ in range(50)]

    def simple_queues():
        for _ in range(times):
            for queue in queues:
                queue.put(PAYLOAD)
        return sum(len([queue.get() for _ in range(queue.qsize())]) for queue in queues)

    best = best_times(ROUNDS, ours=lambda: publish_and_drain(router, mailboxes, times), queues=simple_queues)
    detail = f"{duration(best['ours'] / times / 50)}; {duration(best['queues'] / times / 50)} a delivery"
    return at_least(
        "50 mailboxes, publish and drain, against SimpleQueue", best["queues"] / best["ours"], 4, detail=detail
    )


def _hundred_agents():
    counts = set()
    seconds = best_times(run=lambda: counts.add(hundred_agents()))["run"]
    return Row(
        "100 agents on 100 threads, 1,000 publishes; subscribing and starting the threads included",
        f"{', '.join(f'{count:,}' for count in counts)} deliveries"
        f" ({duration(seconds / 1000)} a publish, {duration(seconds / 49_500)} a delivery)",
        "exactly 49,500",
        counts == {49_500},
    )
