"""`hermes-synapse submit`"""

import os
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import print_json
from hermes_synapse.cli.task_options import (
    asks_for_brief,
    attempt_options,
    brief_options,
    checked_options,
    job_config,
    open_briefer,
    open_queue,
    queue_options,
)

if TYPE_CHECKING:
    from hermes_synapse.dispatch.options import TaskOptions
    from hermes_synapse.dispatch.task_file import TaskLine
    from hermes_synapse.dispatch.task_list import TaskList


@click.command("submit")
@click.argument("type", required=False)
@click.argument("goal", default="")
@click.option("--payload", metavar="JSON", help="The task's data.")
@click.option("--id", metavar="ID", help="Submitting an id again adds nothing. Default: a random one.")
@click.option(
    "--file",
    type=click.Path(allow_dash=True, dir_okay=False, path_type=Path),
    metavar="TASKS",
    help="Submit a file of tasks, as for `dispatch`, instead. - is stdin.",
)
@click.option("--batch", metavar="NAME", help="A name under which `tasks results` streams the results.")
@click.option("--priority", type=click.Choice(["high", "normal", "low"], case_sensitive=False))
@click.option("--not-before", metavar="TIME", help="Unix seconds, or like 2026-03-01T09:00:00+01:00.")
@click.option("--expires", metavar="TIME", help="A task that is still waiting then fails.")
@attempt_options
@brief_options
@click.option("--wait", is_flag=True, help="Wait, and print the results as `dispatch` does.")
@queue_options
@json_option
def command(
    type: str | None,
    goal: str,
    payload: str | None,
    id: str | None,
    file: Path | None,
    source: Path | None,
    peers: list[str] | None,
    tokens: int | None,
    wait: bool,
    queue: str | None,
    store: Path | None,
    as_json: bool,
    **given: object,
) -> None:
    """Put a task of TYPE, or a file of tasks, on a shared queue, and print each id.

    Others can read a shared queue, so the tasks are briefed only with --from, --peer or --tokens.
    """
    from hermes_synapse.app.dispatching import check_against_queue, read_tasks, result_line, submit_all, task_briefer
    from hermes_synapse.dispatch.task_file import parse_option

    tasks: list[TaskLine] | TaskList
    if file is None and type is not None:
        tasks = [_one_task(type, goal, payload, id)]
    elif file is not None and type is payload is id is None:
        tasks = read_tasks(file)
    else:
        raise click.UsageError("give either a TYPE, with its GOAL, --payload and --id, or --file TASKS")
    spelled = {name: value if name == "batch" else parse_option(name, value) for name, value in given.items()}
    options = checked_options(peers, cast("TaskOptions", spelled))
    config = job_config(source, store)
    asked = asks_for_brief(source, peers, tokens)
    briefer = task_briefer(open_briefer(source, peers, tokens, config)) if asked else None

    failed = False
    with open_queue(queue, store, config, briefer) as dispatcher:
        check_against_queue(dispatcher, tasks, options)
        handles = submit_all(dispatcher, tasks, options)
        if wait:
            for info in dispatcher.as_completed(handles):
                print_json(result_line(info))
                failed |= info.status != "done"
        else:
            deque(handles, maxlen=0)  # Drawing a handle is what submits its task.
            ids = [task.id for task in tasks]
            if as_json:
                print_json({"ids": ids})
            elif ids:
                click.echo("\n".join(ids))
    if failed:
        raise click.exceptions.Exit(1)


def _one_task(type: str, goal: str, payload: str | None, id: str | None) -> "TaskLine":
    from hermes_synapse._base.files import parse_json
    from hermes_synapse._base.json_records import unique_keys
    from hermes_synapse.dispatch.checks import check_name
    from hermes_synapse.dispatch.task_file import TaskLine

    value = None if payload is None else parse_json(payload, "--payload", object_pairs_hook=unique_keys)
    id = os.urandom(10).hex() if id is None else check_name(id, "--id")
    return TaskLine("the task", id, check_name(type.strip(), "the type"), goal, value, {})
