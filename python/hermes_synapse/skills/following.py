"""Learns from the tool calls in a host's transcripts. Requests have no type, so similar ones are given the same."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING, cast

from hermes_synapse.skills import goals, learning, store
from hermes_synapse.skills.intake import MAX_NAME, MAX_STEPS
from hermes_synapse.skills.model import Run, Step
from hermes_synapse.text.budget import truncate
from hermes_synapse.transcripts import Request, Source, Turn

if TYPE_CHECKING:
    from hermes_synapse.skills.skills import Skills

# The hosts' tools for an agent's own notes. They are no part of a procedure, and what they carry is memory's to keep.
_HOUSEKEEPING = frozenset({"memory", "memory_get", "memory_search", "session_search", "todo"})
_RUNS_AT_ONCE = 200  # Other writers get their turn between transactions.
_TYPE_TOKENS = 16
_COMPARED_RUNS = 5


def follow(skills: "Skills", source: Source, not_erased: Callable[[list[Turn]], Iterable[Turn]]) -> int:
    """Record the owner's finished requests in the sessions that are new or changed, and return how many were new."""
    key, revisions = source.path.resolve().as_uri(), source.revisions()
    with skills._database.read() as connection:
        seen = dict(connection.execute("SELECT session, revision FROM sessions WHERE source = ?", (key,)))
    changed = {session: revision for session, revision in revisions.items() if seen.get(session) != revision}
    if not changed:
        return 0
    requests = sorted(source.requests(changed), key=lambda request: request.goal.time)
    kept = {turn.id for turn in not_erased([request.goal for request in requests])}
    runs, added = _runs((request for request in requests if request.goal.id in kept), skills._config.owner), 0
    while batch := [skills._intake.run(run) for run in islice(runs, _RUNS_AT_ONCE)]:
        with skills._database.write() as connection:
            for run in store.unknown_runs(connection, batch):
                if goals.says_enough(run.goal):
                    typed = replace(run, task_type=_type_of(connection, run, skills))
                    added += learning.learn(connection, [typed], skills._settings)
    with skills._database.write() as connection:
        connection.executemany("REPLACE INTO sessions VALUES (?, ?, ?)", [(key, *item) for item in changed.items()])
    return added


def forget(skills: "Skills", messages: Iterable[tuple[str, str, object]]) -> None:
    """Erase the runs that these messages, each as (agent, session, id), asked for, and their words in a card's name."""
    with skills._database.read() as connection:
        ids = [id for message in messages if store.has_run(connection, id := _run_id(*message))]
    if not ids:
        return
    with skills._database.write() as connection:
        for task, goal in filter(None, (store.delete_run(connection, id) for id in ids)):
            left = [run.goal for run in store.latest_runs(connection, task, _COMPARED_RUNS) if run.goal]
            if task.type == _first_words(goal, skills):
                name = _first_words(left[0], skills) if left else None
                if name is None or (name != task.type and store.find_task(connection, name)):
                    store.delete_task(connection, task)
                    continue
                task = store.update_task(connection, task, type=name)
            store.delete_goals(connection, task)
            goals.add(connection, task, left)
        skills._database.erase(goals.TABLE)


def _runs(requests: Iterable[Request], owner: Collection[str]) -> Iterable[Run]:
    """A request counts once it is answered. Hosts record no verdict, so it succeeded unless its last call failed."""
    for request in requests:
        goal, origin = request.goal, request.goal.origin
        calls = [call for call in request.calls if call.name.strip() and call.name not in _HOUSEKEEPING][:MAX_STEPS]
        if request.answer is None or not calls or origin.peer not in owner or origin.automated or not origin.certain:
            continue
        yield Run(
            "request",
            [
                Step(call.name[:MAX_NAME], call.time, call.seconds, call.ok is not False, call.error, call.arguments)
                for call in calls
            ],
            calls[-1].ok is not False,
            goal.text,
            seconds=max(request.answer.time - goal.time, 0.0) if goal.time else None,
            time=goal.time,
            id=_run_id(origin.agent, origin.session, goal.id),
        )


def _type_of(connection: Connection, run: Run, skills: "Skills") -> str:
    """That of the most similar task that has used one of the same tools, or else the goal's first words."""
    tools = {step.name for step in cast(list[Step], run.steps)}
    for task_type in goals.similar(connection, run.goal, skills._settings.min_similarity, with_card=False):
        earlier = store.latest_outlines(connection, store.ensure_task(connection, task_type), _COMPARED_RUNS)
        if any(step.name in tools for outline in earlier for step in outline.steps):
            return task_type
    return _first_words(run.goal, skills)


def _first_words(goal: str, skills: "Skills") -> str:
    return skills._intake.name(truncate(" ".join(goal.split())[:MAX_NAME], _TYPE_TOKENS), "a task type")


def _run_id(agent: str, session: str, message: object) -> str:
    return f"{agent}/{session}/{message}".encode(errors="replace").decode()[-MAX_NAME:]
