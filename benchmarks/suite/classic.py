"""The adapters that keep the classic names working."""

import threading

from hermes_synapse import HermesRouter

from . import Benchmark


class ClassicRouter(Benchmark):
    def time_1000_publishes_to_50(self):
        router, handled = HermesRouter(), threading.Semaphore(0)
        for agent in range(50):
            router.subscribe("topic", f"agent-{agent}", lambda _message: handled.release())
        for number in range(1000):
            router.publish("topic", "sender", "session", {"number": number})
        for _ in range(50_000):
            handled.acquire()
        router.shutdown()

    peakmem_1000_publishes_to_50 = time_1000_publishes_to_50
