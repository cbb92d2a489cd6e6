"""The router's kernels, and the workloads that the table of targets shares with them."""

import threading

from hermes_synapse.router import Router

from . import Benchmark

TOPIC = "task:review"
PAYLOAD = {"pr": 7, "state": "open"}


def no_ops(count):
    """Distinct functions, since some rivals keep only one subscription for each."""
    return [lambda message: None for _ in range(count)]


def other_patterns(count):
    """Exact and wildcard patterns, many of them siblings of TOPIC, that do not match it."""
    shapes = ("task:other-{}", "task:other-{}:*", "*:other-{}", "agent-{}:**")
    return [shapes[number % len(shapes)].format(number) for number in range(count)]


def router_with(handlers, others=0):
    router = Router()
    for number, handler in enumerate(handlers):
        router.subscribe(TOPIC, handler, agent=f"agent-{number}")
    for pattern, handler in zip(other_patterns(others), no_ops(others), strict=True):
        router.subscribe(pattern, handler)
    return router


def publish(router, times):
    for _ in range(times):
        router.publish(TOPIC, PAYLOAD)


def publish_and_drain(router, mailboxes, times):
    publish(router, times)
    return sum(len(mailbox.drain()) for mailbox in mailboxes)


def hundred_agents():
    """Returns the deliveries counted by the handlers: 1,000 publishes to 50 agents, less 500 to the sender itself."""
    router, lock, delivered = Router(), threading.Lock(), 0

    def count(message):
        nonlocal delivered
        with lock:
            delivered += 1

    def send(agent):
        for number in range(10):
            router.publish(f"topic:{number % 5}", {"from": agent, "number": number}, sender=f"agent-{agent}")

    for agent in range(100):
        for topic in range(5):
            if (agent + topic) % 2 == 0:
                router.subscribe(f"topic:{topic}", count, agent=f"agent-{agent}")
    senders = [threading.Thread(target=send, args=(agent,)) for agent in range(100)]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    return delivered


class Publish(Benchmark):
    params = ([0, 1, 50], [0, 10_000])
    param_names = ("handlers", "other_subscriptions")

    def setup(self, handlers, others):
        self.router = router_with(no_ops(handlers), others)

    def time_1000_publishes(self, handlers, others):
        publish(self.router, 1000)


class Mailboxes(Benchmark):
    def setup(self):
        self.router = Router()
        self.mailboxes = [self.router.mailbox(TOPIC) for _ in range(50)]

    def time_1000_publishes_to_50_and_drain(self):
        publish_and_drain(self.router, self.mailboxes, 1000)


class Scale(Benchmark):
    def time_hundred_agents(self):
        hundred_agents()

    def time_subscribe_and_close_10000(self):
        router_with([], 10_000).close()

    def peakmem_a_million_distinct_topics(self):
        router = Router()
        router.subscribe("task:*", id)
        for number in range(1_000_000):
            router.publish(f"task:{number}")
