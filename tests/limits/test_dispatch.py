import json
import sys

import pytest

from hermes_synapse import Dispatcher, LimitError
from hermes_synapse.dispatch import Command, QueueFull, TaskFailed
from hermes_synapse.dispatch.queues.sqlite.address import url_of
from tests.support.capped import run_capped
from tests.support.tasks import PATIENCE, echo

MIB = 1 << 20
LARGEST = "x" * (8 * MIB - 2)  # As JSON it has two quotes.


@pytest.fixture(params=["memory", "sqlite"])
def url(request, tmp_path):
    return None if request.param == "memory" else url_of(tmp_path / "q.db") + "?synchronous=normal"


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def test_a_payload_and_a_result_may_have_8_mib_and_100_levels(url):
    with Dispatcher(url) as d:
        d.worker("echo", echo)
        d.worker("grow", lambda task: [task.payload])
        for largest, cause in ((LARGEST, "8,388,608 bytes"), (nested(100), "limit of 100")):
            assert d.submit("echo", largest).result(PATIENCE) == largest
            with pytest.raises(TaskFailed, match=f"after 1 attempt: the result .*{cause}"):
                d.submit("grow", largest).result(PATIENCE)
        for too_much in (LARGEST + "x", "ü" * 4 * MIB, nested(101), nested(900)):
            with pytest.raises(LimitError, match="the payload"):
                d.submit("echo", too_much)


@pytest.mark.parametrize("field", ["goal", "context"])
def test_a_text_may_have_8_mib(field):
    text = "word " * (8 * MIB // 5) + "end"
    with Dispatcher() as d:
        d.worker("t", lambda task: len(getattr(task, field)))
        assert d.submit("t", **{field: text}).result(PATIENCE) == 8 * MIB
        with pytest.raises(LimitError, match=f"{field} is larger than the limit of 8,388,608 bytes"):
            d.submit("t", **{field: text + "."})


def test_a_name_may_have_1024_bytes(url):
    name = "ü" * 512
    with Dispatcher(url) as d:
        d.worker(name, lambda task: task.id, agent=name)
        assert d.submit(name, id=name, batch=name, agent=name).result(PATIENCE) == name
        for option in ("id", "batch", "agent"):
            with pytest.raises(LimitError, match="1,024 bytes"):
                d.submit(name, **{option: name + "x"})


def test_a_queue_takes_exactly_its_capacity(url):
    with Dispatcher(url, capacity=1500, on_full="error") as d:
        handles = [*d.submit_many("t", range(1499)), d.submit("t")]
        with pytest.raises(QueueFull, match="1,500"):
            d.submit("t")
        handles[0].cancel()
        with pytest.raises(QueueFull):
            d.submit_many("t", range(3000))
        assert d.status()["t"].waiting == 1500


def test_a_commands_output_may_fill_a_result_and_is_cut_off_far_past_it():
    def printing(code):
        return Command([sys.executable, "-c", f"import sys\n{code}"])

    with Dispatcher() as d:
        d.worker("largest", printing(f"sys.stdout.write('x' * {len(LARGEST)})"))
        d.worker("endless", printing("while True: sys.stdout.write('x' * 65536)"))
        assert d.submit("largest").result(PATIENCE) == LARGEST
        with pytest.raises(TaskFailed, match=r"after 1 attempt: .*8,388,608 bytes"):
            d.submit("endless").result(PATIENCE)


@pytest.mark.parametrize("arguments", ["[['x' * 1000] * 100_000] * 100_000", "'x' * 10**8", "goal='x' * 10**8"])
def test_a_huge_task_is_refused_without_being_copied(arguments):
    code = f"import hermes_synapse; hermes_synapse.Dispatcher().submit('t', {arguments})"
    assert "is larger than the limit" in run_capped(code, megabytes=180).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("size", "cause"), [(8, "8,388,608 bytes"), (400, "67,108,864 characters")])
def test_an_oversized_line_is_named_in_bounded_memory(tmp_path, size, cause):
    with (tmp_path / "tasks.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(['{"type": "t"}\n{"type": "t", "payload": "', *["x" * MIB] * size, '"}\n'])
    done = run_capped(["dispatch", tmp_path / "tasks.jsonl", "--no-brief"], megabytes=256)
    assert done.returncode == 2
    assert "line 2" in done.stderr
    assert cause in done.stderr


_LONG_JOB = """
from collections import Counter
from pathlib import Path
from hermes_synapse.app.dispatching import Job, read_tasks

ends = Counter()
job = Job(tasks=read_tasks(Path("tasks.json")), agents=[("t", lambda task: None)], workers=2, options={{}}, queue={!r})
job.run(lambda info: ends.update([info.status]))
print(dict(ends))
"""


@pytest.mark.slow
def test_a_job_may_be_larger_than_the_memory_even_as_one_line(tmp_path, url):
    task = json.dumps({"type": "t", "payload": "x" * 4000})
    with (tmp_path / "tasks.json").open("w", encoding="utf-8") as file:
        file.writelines(["[", *[f"{task},"] * 24_999, task, "]"])
    done = run_capped(_LONG_JOB.format(url), megabytes=180, cwd=tmp_path)
    assert done.stdout.strip() == "{'done': 25000}", done.stderr
