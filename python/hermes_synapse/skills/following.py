"""Learns from the tool calls in a host's transcripts. Requests have no type, so similar ones are given the same."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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

# Tools for an agent's own notes. They are no part of a procedure, and what they carry is memory's to keep.
_HOUSEKEEPING = frozenset(
    {"memory", "memory_get", "memory_search", "session_search", "todo"}
    | {"synapse_brief", "synapse_forget", "synapse_remember", "synapse_search", "synapse_skills"}
)
_RUNS_AT_ONCE = 200  # Other writers get their turn between transactions.
_TYPE_TOKENS = 16
_COMPARED_RUNS = 5
_RUN_ID_PATTERN = "*/*/*"

_TurnFilter = Callable[[list[Turn]], Iterable[Turn]]


def follow(skills: "Skills", source: Source, held: Mapping[str, str], not_erased: _TurnFilter) -> int:
    """Record the owner's finished requests in the sessions that are new or changed, and return how many were new.

    `held` is the revision of each session that memory holds, and is empty for one that the host has lost. The runs of
    requests that were undone go, and so do those of sessions that are not held.
    """
    key = source.path.resolve().as_uri()
    with skills._database.read() as connection:
        seen = dict(connection.execute("SELECT session, revision FROM sessions WHERE source = ?", (key,)))
    changed = {session: revision for session, revision in held.items() if revision and seen.get(session) != revision}
    deleted = [session for session in seen if session not in held]
    if deleted:
        with skills._database.read() as connection:
            gone = [id for session in deleted for id in _requests_of(connection, key, session)]
        _erase_runs(skills, gone)
        with skills._database.write() as connection:
            connection.executemany("DELETE FROM sessions WHERE (source, session) = (?, ?)", [(key, s) for s in deleted])
    portions = ({session: changed[session] for session in names} for names in source.portions(changed))
    return sum(_follow_sessions(skills, source, key, revisions, not_erased) for revisions in portions)


def _follow_sessions(
    skills: "Skills", source: Source, key: str, revisions: Mapping[str, str], not_erased: _TurnFilter
) -> int:
    """A request is recorded once, so the runs of a type that the user removed do not return."""
    complaints = source.complaints
    requests = sorted(source.requests(revisions), key=lambda request: request.goal.time)
    present: dict[str, set[str]] = defaultdict(set)
    for request in requests:
        present[request.goal.origin.session].add(_id_of(request.goal))
    with skills._database.read() as connection:
        earlier = {session: _requests_of(connection, key, session) for session in revisions}
    if source.complaints > complaints:  # What is missing may be damage.
        present.update({session: present[session] | earlier[session] for session in revisions})
    _erase_runs(skills, [id for session, ids in earlier.items() for id in ids - present[session]])

    recorded = set().union(*earlier.values())
    kept = {_id_of(goal) for goal in not_erased([request.goal for request in requests])} - recorded
    new = (request for request in requests if _id_of(request.goal) in kept)
    added = _record(skills, _runs(new, skills._config.owner))
    with skills._database.write() as connection:
        for session, revision in revisions.items():
            ids = sorted(id for id in present[session] if id in recorded or store.has_run(connection, id))
            connection.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", (key, session, revision, json.dumps(ids)))
    return added


def forget(skills: "Skills", messages: Iterable[tuple[str, str, object, float | None]]) -> None:
    """Erase the runs that these messages, each as (agent, session, id, time), asked for. A time of None is any."""
    timed = [(_run_id(agent, session, id), time) for agent, session, id, time in messages]
    with skills._database.read() as connection:
        ids = [id for id, time in timed if store.has_run(connection, id, time)]
    _erase_runs(skills, ids)


def _requests_of(connection: Connection, source: str, session: str) -> set[str]:
    found = connection.execute("SELECT requests FROM sessions WHERE (source, session) = (?, ?)", (source, session))
    return {id for (ids,) in found for id in json.loads(ids)}


def _record(skills: "Skills", runs: Iterator[Run]) -> int:
    added = 0
    while batch := [skills._intake.run(run) for run in islice(runs, _RUNS_AT_ONCE)]:
        with skills._database.write() as connection:
            for run in store.unknown_runs(connection, batch):
                if goals.says_enough(run.goal):
                    typed = replace(run, task_type=_type_of(connection, run, skills))
                    added += learning.learn(connection, [typed], skills._settings)
    return added


def _erase_runs(skills: "Skills", ids: Sequence[str]) -> None:
    """Their words also leave the name of their card."""
    with skills._database.read() as connection:
        ids = [id for id in ids if store.has_run(connection, id)]
    if not ids:
        return
    with skills._database.write() as connection:
        erased = defaultdict(set)
        for task, goal in filter(None, (store.delete_run(connection, id) for id in ids)):
            erased[task.type].add(_first_words(goal, skills))
        for task_type, names in erased.items():
            _reword(connection, store.ensure_task(connection, task_type), names, skills)
        skills._database.erase(goals.rewrite)


def _reword(connection: Connection, task: store.Task, erased_names: set[str], skills: "Skills") -> None:
    """Let the runs that are left name the task and find it. A type that the user chose keeps its name."""
    left = store.first_goals(connection, task, goals.CONSIDERED)
    if task.type in erased_names and not (task.inherited or store.has_run_unlike(connection, task, _RUN_ID_PATTERN)):
        if not left:
            store.delete_task(connection, task)
            return
        name = _first_words(left[0], skills)
        if name != task.type and store.find_task(connection, name):
            runs = store.latest_runs(connection, task, task.runs)
            store.delete_task(connection, task)
            learning.learn(connection, [replace(run, task_type=name) for run in reversed(runs)], skills._settings)
            return
        task = store.update_task(connection, task, type=name)
    store.delete_goals(connection, task)
    goals.add(connection, task, left)


def _runs(requests: Iterable[Request], owner: Collection[str]) -> Iterator[Run]:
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
            id=_id_of(goal),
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


def _id_of(goal: Turn) -> str:
    return _run_id(goal.origin.agent, goal.origin.session, goal.id)


def _run_id(agent: str, session: str, message: object) -> str:
    return f"{agent}/{session}/{message}".encode(errors="replace").decode()[-MAX_NAME:]
