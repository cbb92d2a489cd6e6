"""The original skill's own benchmark, on the classic router and on a thread pool that works as the original does."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

from benchmarks.measure import Row, best_times, duration
from hermes_synapse import HermesMessage, HermesRouter

_AGENTS, _TOPICS, _EACH = 100, 5, 10
_DELIVERIES = 49_500


class _PoolRouter:
    """One copy of the payload for all subscribers, and no order."""

    def __init__(self):
        self._pool, self._topics = ThreadPoolExecutor(), defaultdict(dict)
        self.shutdown = self._pool.shutdown

    def subscribe(self, topic, agent, handler):
        self._topics[topic][agent] = handler

    def publish(self, topic, sender, session, payload):
        message = HermesMessage(topic, sender, session, deepcopy(payload), "", 0.0)
        for agent, handler in self._topics[topic].items():
            if agent != sender:
                self._pool.submit(handler, message)


def rows():
    for name, threads in (("100 publishing threads", _AGENTS), ("one publishing thread", 1)):
        times = best_times(5, ours=partial(_run, HermesRouter, threads), pool=partial(_run, _PoolRouter, threads))
        ours, pool = (duration(times[each] / _DELIVERIES) for each in ("ours", "pool"))
        yield Row(f"classic router, 100 agents, {name}, per delivery", f"{ours} (thread pool {pool})")


def _run(kind, threads):
    router, lock, handled = kind(), threading.Lock(), [0]

    def count(_):
        with lock:
            handled[0] += 1

    def publish(agents):
        for agent in agents:
            for number in range(_EACH):
                router.publish(f"t{(agent + number) % _TOPICS}", f"a{agent}", "s", {"seq": number, "from": agent})

    for agent in range(_AGENTS):
        for topic in range(agent % 2, _TOPICS, 2):
            router.subscribe(f"t{topic}", f"a{agent}", count)
    publishers = [threading.Thread(target=publish, args=[range(first, _AGENTS, threads)]) for first in range(threads)]
    for thread in publishers:
        thread.start()
    for thread in publishers:
        thread.join()
    router.shutdown()
    assert handled[0] == _DELIVERIES
