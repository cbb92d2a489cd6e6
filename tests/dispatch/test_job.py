import json

from hermes_synapse.app.dispatching import Job
from hermes_synapse.app.draining import Drain, Stopper
from hermes_synapse.dispatch import Dispatcher
from hermes_synapse.dispatch.task_file import parse_tasks
from tests.support.tasks import eventually


def job_of(lines, agent):
    tasks = parse_tasks("".join(json.dumps(line) + "\n" for line in lines), "f")
    return Job(tasks=tasks, agents=[(type, agent) for type in tasks.types], workers=1, options={})


def test_tasks_of_mixed_types_are_submitted_together_urgent_first_and_otherwise_in_order(monkeypatch):
    def submit_many(dispatcher, type, payloads, **options):
        groups.append((type, payloads))
        return original(dispatcher, type, payloads, **options)

    groups, original = [], Dispatcher.submit_many
    monkeypatch.setattr(Dispatcher, "submit_many", submit_many)
    lines = [{"type": "ab"[number % 2], "payload": number} for number in range(600)]
    lines[0]["priority"], lines[598]["priority"], lines[301]["retries"] = "low", "high", 0
    job_of(lines, lambda task: None).run(lambda info: None)
    submitted = {type: [number for of, payloads in groups if of == type for number in payloads] for type in "ab"}
    assert submitted == {"a": [598, *range(2, 598, 2), 0], "b": list(range(1, 600, 2))}
    assert len(groups) < 30


def test_a_drain_in_the_middle_of_a_submit_reports_every_task_that_ran(monkeypatch):
    def interrupted(dispatcher, type, payloads, **options):
        handles = original(dispatcher, type, payloads[:3], goal="", ids=options["ids"][:3])
        if len(payloads) < 4:
            return handles
        eventually(lambda: len(ran) == 6)
        raise Drain

    ran, reported, original = [], [], Dispatcher.submit_many
    monkeypatch.setattr(Dispatcher, "submit_many", interrupted)
    job_of([{"type": "t", "payload": number} for number in range(20)], ran.append).run(reported.append)
    assert sorted(info.payload for info in reported) == list(range(6))


def test_a_request_to_stop_while_a_result_is_reported_loses_none():
    def report(info):
        if not reported:
            stopper.ask()
        reported.append(info.payload)

    ran, reported, stopper = [], [], Stopper()
    job_of([{"type": "t", "payload": number} for number in range(20)], ran.append).run(report, stopper=stopper)
    assert sorted(reported) == sorted(task.payload for task in ran)
