"""`hermes-synapse status`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.tables import age, print_table
from hermes_synapse.cli.task_options import existing_queue, queue_options

if TYPE_CHECKING:
    from hermes_synapse.dispatch import TypeStatus


@click.command("status")
@queue_options
@json_option
def command(queue: str | None, store: Path | None, as_json: bool) -> None:
    """Show a queue's depth, oldest task, failures, limits, and agents with their weights."""
    with existing_queue(queue, store) as dispatcher:
        types = dispatcher.status()
    if as_json:
        print_json({"types": {type: asdict(status) for type, status in types.items()}})
        return
    if not types:
        note("the queue has no tasks and no agents")
        return
    print_table(
        ("TYPE", "WAITING", "OLDEST", "RUNNING", "DONE", "FAILED", "CANCELLED", "AGENTS", "NOTES"),
        [_row(type, status) for type, status in types.items()],
    )
    agents = [
        (agent.name, type, f"{agent.weight:.2f}", f"{agent.running}/{agent.concurrency}", agent.succeeded, agent.failed)
        for type, status in types.items()
        for agent in status.agents
    ]
    if agents:
        click.echo()
        print_table(("AGENT", "TYPE", "WEIGHT", "RUNNING", "SUCCEEDED", "FAILED"), agents)


def _row(type: str, status: "TypeStatus") -> tuple[object, ...]:
    notes = (
        status.paused and "paused",
        status.resumes_in and f"resumes in {age(status.resumes_in)}",
        status.rate and f"rate {_rate(status.rate)}",
        status.in_flight and f"at most {status.in_flight} at once",
        status.waiting and not status.agents and "no worker",
    )
    oldest = "-" if status.oldest_age is None else age(status.oldest_age)
    counts = status.running, status.done, status.failed, status.cancelled, len(status.agents)
    return type, status.waiting, oldest, *counts, ", ".join(str(text) for text in notes if text)


def _rate(per_second: float) -> str:
    """In the shortest unit that holds a whole start."""
    unit, seconds = ("s", 1) if per_second >= 1 else ("m", 60) if per_second * 60 >= 1 else ("h", 3600)
    return f"{per_second * seconds:g}/{unit}"
