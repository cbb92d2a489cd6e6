"""Messages and facts as the commands print them."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from hermes_synapse._base import times
from hermes_synapse.cli.tables import one_line

if TYPE_CHECKING:
    from hermes_synapse.memory import Fact
    from hermes_synapse.memory.messages import StoredMessage

agent_option = click.option("--agent", metavar="NAME", help="Whose memory to use, if the store has several agents'.")


def iso(time: float) -> str | None:
    """None for a message that its host did not date."""
    return times.utc_time(time).isoformat() if time else None


def local_time(time: float) -> str:
    return f"{times.local_time(time):%Y-%m-%d %H:%M}" if time else "undated"


def message_json(message: "StoredMessage") -> dict[str, object]:
    record = asdict(message) | {"time": iso(message.time)}
    del record["row"]
    return record


def message_line(message: "StoredMessage", text: str | None = None) -> str:
    name = f" ({message.speaker})" if message.speaker else ""
    return one_line(f"[{local_time(message.time)}] {message.role}{name}: {message.text if text is None else text}")


def fact_json(fact: "Fact") -> dict[str, object]:
    record = asdict(fact) | {"stated_at": iso(fact.stated_at), "confirmed_at": iso(fact.confirmed_at)}
    del record["score"], record["redacted"]
    return record


def fact_line(fact: "Fact") -> str:
    remarks = ", ".join(word for word in (fact.kind, fact.level, fact.state) if word not in ("explicit", "current"))
    return f"{one_line(fact.id)}  {one_line(f'{fact.text} [{remarks}]')}"
