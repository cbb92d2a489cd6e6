"""The JetStream queue against bare nats-py, and what a task costs the broker."""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import nats
from nats.js import api

from benchmarks.measure import Row, at_least, duration
from hermes_synapse import Dispatcher
from tests.support.nats import HOST, Server, free_ports, stream_info

TASKS, ROUNDS, BATCH = 8192, 3, 256
PAYLOADS = [{"pr": number} for number in range(TASKS)]
_names = count()


async def bare(address: str, *, fenced: bool) -> float:
    """Seconds that nats-py needs to send, fetch and acknowledge each task, with its key-value writes.

    `fenced` makes the queue's three writes, each a compare-and-set: waiting, running and done. Otherwise only the
    result is written. Every batch is in flight at once, and the worker runs beside the submitter.
    """
    client, name = await nats.connect(f"nats://{address}"), f"bare{next(_names)}"
    js = client.jetstream()
    await js.add_stream(name=name, subjects=[name], retention=api.RetentionPolicy.WORK_QUEUE)
    await js.create_key_value(bucket=name)
    consumer = await js.pull_subscribe(name, "workers")

    async def send(messages) -> list[int]:
        futures = [await js.publish_async(subject, json.dumps(v).encode(), headers=h) for subject, v, h in messages]
        return [(await future).seq for future in futures]

    async def put(tasks, status, revisions) -> list[int]:
        expected = api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value
        return await send(
            (f"$KV.{name}.{task['id']}", {**task, "status": status}, {expected: str(revision)} if fenced else None)
            for task, revision in zip(tasks, revisions, strict=True)
        )

    async def submit() -> None:
        for start in range(0, TASKS, 1024):
            tasks = [{"id": start + n, "payload": each} for n, each in enumerate(PAYLOADS[start : start + 1024])]
            revisions = await put(tasks, "waiting", [0] * len(tasks)) if fenced else [0] * len(tasks)
            await send((name, [task, revision], None) for task, revision in zip(tasks, revisions, strict=True))

    async def work() -> list:
        results = []
        while len(results) < TASKS:
            messages = await consumer.fetch(BATCH, timeout=30)
            tasks, revisions = zip(*(json.loads(message.data) for message in messages), strict=True)
            if fenced:
                revisions = await put(tasks, "running", revisions)
            await put([{**task, "result": task["payload"]} for task in tasks], "done", revisions)
            for message in messages:
                await message.ack()
            results += (task["payload"] for task in tasks)
        return results

    began = time.perf_counter()
    _, results = await asyncio.gather(submit(), work())
    seconds = time.perf_counter() - began
    assert results == PAYLOADS
    await client.close()
    return seconds


def ours(url: str, *, apart: bool) -> float:
    """`apart` gives the worker a Dispatcher of its own, so that every task and result is read from the broker."""
    with Dispatcher(url) as d, ExitStack() as stack:
        (stack.enter_context(Dispatcher(url)) if apart else d).worker("t", lambda task: task.payload)
        d.submit("t").result(30)
        began = time.perf_counter()
        results = [handle.result(60) for handle in d.submit_many("t", PAYLOADS)]
        seconds = time.perf_counter() - began
    assert results == PAYLOADS
    return seconds


class Meter:
    """The broker's own counters, and its CPU time as Linux reports it."""

    def __init__(self, server: Server, port: int) -> None:
        self._pid, self._url = server.process.pid, f"http://{HOST}:{port}/varz"

    def read(self) -> tuple[float, ...]:
        with build_opener(ProxyHandler({})).open(self._url) as answer:
            counts = json.load(answer)
        threads = Path(f"/proc/{self._pid}/task").glob("*/schedstat")
        cpu = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
        return cpu, counts["in_msgs"] + counts["out_msgs"], counts["in_bytes"] + counts["out_bytes"]

    def since(self, before: tuple[float, ...], per: float) -> str:
        cpu, messages, size = ((now - then) / per for now, then in zip(self.read(), before, strict=True))
        return f"{duration(cpu)} of CPU, {messages:.1f} messages, {size:,.0f} bytes"


def costs(server: Server, meter: Meter) -> Iterator[Row]:
    before = meter.read()
    ours(server.new_url(), apart=True)
    yield Row("broker, per task in bulk", meter.since(before, TASKS))

    url, number, idlers, context = server.new_url(), 200, 5, "word " * 1200

    def one_at_a_time(d: Dispatcher) -> Iterator[float]:
        for _ in range(number):
            began = time.perf_counter()
            d.submit("t", context=context).result(30)
            yield time.perf_counter() - began

    with Dispatcher(url) as d, ExitStack() as stack:
        stack.enter_context(Dispatcher(url)).worker("t", lambda task: context[:1000])
        before, latency = meter.read(), statistics.median(one_at_a_time(d))
        yield Row("broker, per single task with a 6 kB brief and a 1 kB result", meter.since(before, number))
        yield Row("the same, stored", f"{stream_info(url, 'tasks')['state']['bytes'] / number:,.0f} bytes")
        yield Row("the same, from submit to result, worker idle", duration(latency))
        for _ in range(idlers):
            stack.enter_context(Dispatcher(url)).worker("t", lambda task: context[:1000])
        before, _ = meter.read(), list(one_at_a_time(d))
        yield Row(f"the same, with {idlers} more idle workers' Dispatchers", meter.since(before, number))

    with ExitStack() as stack:
        for _ in range(idlers):
            stack.enter_context(Dispatcher(url)).worker("t", print)
        time.sleep(1.5)
        before, cpu, seconds = meter.read(), time.process_time(), 3
        time.sleep(seconds)
        yield Row("an idle worker's own CPU", f"{(time.process_time() - cpu) / seconds / idlers:.2%} of a core")
        yield Row("broker, per idle worker and second", meter.since(before, seconds * idlers))


def rows() -> Iterator[Row]:
    port, monitor = free_ports(2)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), f"http: {HOST}:{monitor}", port=port) as server:
        rounds = [
            (
                ours(server.new_url(), apart=False),
                ours(server.new_url(), apart=True),
                asyncio.run(bare(server.address, fenced=True)),
                asyncio.run(bare(server.address, fenced=False)),
            )
            for _ in range(ROUNDS)
        ]
        together, apart, same, least = (TASKS / min(times) for times in zip(*rounds, strict=True))
        work = "JetStream, submit_many to results, against bare nats-py with the same writes"
        yield at_least(work, 100 * together / same, 60, "%", f"{together:,.0f} against {same:,.0f} tasks/s")
        yield Row("the same, worker on a second Dispatcher", f"{apart / same:.0%} ({apart:,.0f} tasks/s)")
        yield Row("against nats-py that writes only the result", f"{together / least:.0%} (of {least:,.0f} tasks/s)")
        if sys.platform == "linux":
            yield from costs(server, Meter(server, monitor))
