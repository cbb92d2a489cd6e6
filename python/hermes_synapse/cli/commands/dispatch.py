"""`hermes-synapse dispatch`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_synapse.cli.options import store_option
from hermes_synapse.cli.output import note, print_json, progress
from hermes_synapse.cli.signals import draining
from hermes_synapse.cli.task_options import (
    asks_for_brief,
    attempt_options,
    brief_options,
    checked_options,
    job_config,
    open_briefer,
    worker_options,
)

if TYPE_CHECKING:
    from hermes_synapse.dispatch import TaskInfo


@click.command("dispatch")
@click.argument("tasks", type=click.Path(allow_dash=True, dir_okay=False, path_type=Path))
@click.option("--agent", "agents", multiple=True, metavar="TYPE=COMMAND", help="Runs tasks of TYPE. May be repeated.")
@brief_options
@click.option("--no-brief", is_flag=True, help="Give the tasks no brief.")
@worker_options
@attempt_options
@click.option(
    "--rate", "rates", multiple=True, metavar="[TYPE=]RATE", help="Starts per type: 2 (a second), 30/m, 500/h."
)
@click.option("--queue", metavar="URL", help="sqlite:///tasks.db or nats://host:4222. Default: in memory.")
@store_option
def command(
    tasks: Path,
    agents: tuple[str, ...],
    source: Path | None,
    no_brief: bool,
    peers: list[str] | None,
    tokens: int | None,
    workers: int,
    lease: float | None,
    retries: int | None,
    timeout: float | None,
    rates: tuple[str, ...],
    queue: str | None,
    store: Path | None,
) -> None:
    """Give each task in TASKS to an agent, with a brief, and print the results.

    A line of TASKS (- for stdin) is {"type": "review", "goal": "...", "payload": {...}}.

    COMMAND runs without a shell and gets the task, with its brief as "context", as JSON on stdin. The word {prompt}
    becomes the same as text, and {prompt_file} a private file that holds it. Its stdout is the result; status 0 is
    done, 75 is retry later, and any other is a failure.

    With --queue, running the same command again does only what is left.
    """
    from hermes_synapse.app.dispatching import Job, parse_agent, parse_rate, read_tasks, result_line
    from hermes_synapse.app.queues import in_memory

    if no_brief and source is not None:
        raise click.UsageError("--from and --no-brief contradict each other")
    options = checked_options(peers, {"retries": retries, "timeout": timeout})
    job = Job(
        tasks=read_tasks(tasks),
        agents=[parse_agent(agent) for agent in agents],
        workers=workers,
        options=options,
        rates=[parse_rate(rate) for rate in rates],
        queue=queue,
        lease=lease,
    )
    if queue and not (no_brief or in_memory(queue) or asks_for_brief(source, peers, tokens)):
        note("others can read a shared queue, so its tasks are briefed only with --from, --peer or --tokens")
        no_brief = True
    config = job_config(source, store)
    briefer = None if no_brief else open_briefer(source, peers, tokens, config)

    counts: Counter[str] = Counter()
    with progress("Tasks", len(job.tasks)) as update, draining() as stopper:

        def report(info: "TaskInfo") -> None:
            print_json(result_line(info))
            counts["done" if info.status == "done" else "failed"] += 1
            update(counts.total(), len(job.tasks))

        job.run(report, briefer=briefer, config=config, stopper=stopper)
    left = len(job.tasks) - counts.total()
    note(f"{counts['done']:,} done, {counts['failed']:,} failed" + (f", {left:,} not finished" if left else ""))
    if counts["failed"] or left:
        raise click.exceptions.Exit(1)
