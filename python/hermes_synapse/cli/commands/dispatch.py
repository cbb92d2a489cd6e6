"""`hermes-synapse dispatch`"""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_synapse.cli.options import peers_option, source_option
from hermes_synapse.cli.output import note, print_json, progress

if TYPE_CHECKING:
    from hermes_synapse.dispatch import TaskInfo


@click.command("dispatch")
@click.argument("tasks", type=click.Path(allow_dash=True, dir_okay=False, path_type=Path))
@click.option("--agent", "agents", multiple=True, metavar="TYPE=COMMAND", help="Runs tasks of TYPE. May be repeated.")
@source_option
@click.option("--no-brief", is_flag=True, help="Give the tasks no brief.")
@peers_option
@click.option("--tokens", type=int, metavar="N", help="The budget of each brief. Default: 1500.")
@click.option("--workers", type=click.IntRange(1), default=4, metavar="N", help="Tasks at once per agent. Default: 4.")
@click.option("--retries", type=int, metavar="N", help="Further attempts after a failed one. Default: 2.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Kill an attempt that takes longer. Default: never.")
@click.option(
    "--rate", "rates", multiple=True, metavar="[TYPE=]RATE", help="Starts per type: 2 (a second), 30/m, 500/h."
)
@click.option("--queue", metavar="URL", help="sqlite:///tasks.db or nats://host:4222. Default: in memory.")
def command(
    tasks: Path,
    agents: tuple[str, ...],
    source: Path | None,
    no_brief: bool,
    peers: list[str] | None,
    tokens: int | None,
    workers: int,
    retries: int | None,
    timeout: float | None,
    rates: tuple[str, ...],
    queue: str | None,
) -> None:
    """Give each task in TASKS to an agent, with a brief, and print the results.

    A line of TASKS (- for stdin) is {"type": "review", "goal": "...", "payload": {...}}.

    COMMAND runs without a shell and gets the task, with its brief as "context", as JSON on stdin. The word {prompt}
    becomes the same as text, and {prompt_file} a private file that holds it. Its stdout is the result; status 0 is
    done, 75 is retry later, and any other is a failure.

    With --queue, running the same command again does only what is left.
    """
    from hermes_synapse.app.briefs import Briefer, config_for
    from hermes_synapse.app.dispatching import Job, parse_agent, parse_rate, read_tasks, result_line
    from hermes_synapse.dispatch.options import TaskOptions, make_template
    from hermes_synapse.transcripts import open_source

    if no_brief and source is not None:
        raise click.UsageError("--from and --no-brief contradict each other")
    options = TaskOptions(retries=retries, timeout=timeout, peer=peers[0] if peers and len(peers) == 1 else None)
    make_template("any", options)
    job = Job(
        tasks=read_tasks(tasks),
        agents=[parse_agent(agent) for agent in agents],
        workers=workers,
        options=options,
        rates=[parse_rate(rate) for rate in rates],
        queue=queue,
    )
    if queue and not (no_brief or source or peers or tokens):
        note("others can read a shared queue, so its tasks are briefed only if you pass --from")
        no_brief = True
    config = config_for(None if source is None else open_source(source))
    briefer = None if no_brief else Briefer(source, peers=peers, tokens=tokens, config=config)
    for text in briefer.notes if briefer else ():
        note(text)

    counts: Counter[str] = Counter()
    with progress("Tasks", len(job.tasks)) as update, _signals():

        def report(info: "TaskInfo") -> None:
            print_json(result_line(info))
            counts["done" if info.status == "done" else "failed"] += 1
            update(counts.total(), len(job.tasks))

        job.run(report, briefer=briefer, config=config)
    left = len(job.tasks) - counts.total()
    note(f"{counts['done']:,} done, {counts['failed']:,} failed" + (f", {left:,} not finished" if left else ""))
    if counts["failed"] or left:
        raise click.exceptions.Exit(1)


@contextmanager
def _signals() -> Iterator[None]:
    """SIGTERM drains. A second one, or the loss of the terminal, acts like Ctrl-C, which kills the commands."""
    from hermes_synapse.app.dispatching import Drain

    def drain(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        raise Drain

    before = {signal.SIGTERM: signal.signal(signal.SIGTERM, drain)}
    for name in ("SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
            before[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    except Drain:  # It came before the first task, or after the last.
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
