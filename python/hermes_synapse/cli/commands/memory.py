"""`hermes-synapse memory`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

from hermes_synapse.cli.options import json_option, store_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.records import (
    agent_option,
    fact_json,
    fact_line,
    iso,
    local_time,
    message_json,
    message_line,
)
from hermes_synapse.cli.streams import is_terminal
from hermes_synapse.cli.tables import one_line
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.app.facts import Person
    from hermes_synapse.memory import Memory
    from hermes_synapse.memory.facts.model import Explanation
    from hermes_synapse.memory.transfer.lines import Transferred

F = TypeVar("F", bound=Callable[..., None])

_KINDS = ("identity", "preference", "habit", "decision", "instruction", "environment", "fact")

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask. Only a terminal is ever asked.")


def _common(function: F) -> F:
    """`--json`, and the options that `_person` takes."""
    peer = click.option("--peer", metavar="PEER", help="Whose: `local` or `platform:user_id`. Default: the owner.")
    return peer(agent_option(store_option(json_option(function))))


@contextmanager
def _person(
    access: Literal["read", "change", "create"],
    *,
    store: Path | None,
    peer: str | None,
    agent: str | None,
    everyone: bool = False,
    replacing: str | None = None,
) -> Iterator["Person"]:
    from hermes_synapse.app.facts import person
    from hermes_synapse.app.histories import STORE_FILE

    config = Config.load(store=store)
    if access != "read":
        config.require_store_path(STORE_FILE)
    with person(config, peer, agent, create=access == "create", everyone=everyone, replacing=replacing) as found:
        for text in found.notes:
            note(text)
        yield found


def _show(as_json: bool, value: object, *lines: str) -> None:
    if as_json:
        print_json(value)
    elif lines:
        click.echo("\n".join(lines))


def _show_erased(as_json: bool, memory: "Memory", erased: int, **more: object) -> None:
    from hermes_synapse.app.erasing import caveats

    _show(as_json, {"erased": erased, **more, "pending": memory.erasure_pending}, f"Facts erased: {erased:,}")
    for text in caveats(memory):
        note(text)


def _confirm(yes: bool, *lines: str) -> None:
    if not yes and is_terminal(sys.stdin):
        click.confirm("\n".join(lines), abort=True, err=True)


@click.group("memory")
def command() -> None:
    """See, change, export and import what was learned."""


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Also the facts that were replaced, merged or archived.")
@_common
def list_facts(everything: bool, as_json: bool, **whose: Any) -> None:
    """List the facts, newest first."""
    with _person("read", **whose) as person:
        facts = person.facts(everything=everything)
    _show(as_json, list(map(fact_json, facts)), *map(fact_line, facts))
    if not facts:
        note("there are no facts")


@command.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--target", type=click.Choice(["user", "memory"]), help="About the person, or about their environment.")
@click.option("--kind", type=click.Choice(_KINDS, case_sensitive=False), help="Default: as the text suggests.")
@click.option("--tag", "tags", multiple=True, help="A word to find it by. May be repeated.")
@_common
def add(
    text: tuple[str, ...],
    target: Literal["user", "memory"] | None,
    kind: str | None,
    tags: tuple[str, ...],
    as_json: bool,
    **whose: Any,
) -> None:
    """Keep TEXT as one fact, without its secrets."""
    with _person("create", **whose) as (memory, peer, agent, _):
        fact = memory.remember(" ".join(text), peer=peer, agent=agent, target=target, kind=kind, tags=tags)
    if fact.redacted:
        note(f"removed from it: {', '.join(fact.redacted)}")
    _show(as_json, fact_json(fact) | {"redacted": fact.redacted}, fact_line(fact))


@command.command()
@click.argument("words", metavar="ID|KEYWORD", nargs=-1, required=True)
@_yes_option
@_common
def remove(words: tuple[str, ...], yes: bool, as_json: bool, **whose: Any) -> None:
    """Erase a fact, or all that hold KEYWORD, with the messages that said them."""
    with _person("change", **whose) as person:
        if not (facts := person.named(" ".join(words))):
            raise InputError("no fact has that id or keyword; `hermes-synapse memory list --all` shows them")
        _confirm(yes, *map(fact_line, facts), "Erase for good, with the messages that said this?")
        ids = [fact.id for fact in facts]
        erased = person.memory.forget(ids, peer=person.peer, agent=person.agent)
    _show_erased(as_json, person.memory, erased, ids=ids)


@command.command()
@click.option("--messages", is_flag=True, help="Also erase the messages that taught nothing.")
@_yes_option
@_common
def clear(messages: bool, yes: bool, as_json: bool, **whose: Any) -> None:
    """Erase all of a person's facts, with the messages that said them."""
    with _person("change", **whose) as (memory, peer, agent, _):
        _confirm(yes, f"Erase for good all facts of {peer}, and {'all their' if messages else 'the source'} messages?")
        erased = memory.clear(peer=peer, agent=agent, messages=messages)
    _show_erased(as_json, memory, erased)


@command.command()
@click.argument("fact_id", metavar="ID")
@_common
def why(fact_id: str, as_json: bool, **whose: Any) -> None:
    """Show the messages and premises behind a fact, and what it replaced."""
    with _person("read", **whose) as (memory, peer, agent, _):
        grounds = memory.why(fact_id, peer=peer, agent=agent)
    _show(as_json, _grounds_json(grounds), *_grounds_lines(grounds))


@command.command()
@_common
def card(as_json: bool, **whose: Any) -> None:
    """Print the peer card: at most 40 short, stable facts."""
    with _person("read", **whose) as (memory, peer, agent, _):
        lines = memory.card(peer=peer, agent=agent)
    _show(as_json, lines, *map(one_line, lines))


@command.command()
@click.option("--if-due", is_flag=True, help="Only after enough new facts and hours, as a scheduled job would.")
@_common
def dream(if_due: bool, as_json: bool, **whose: Any) -> None:
    """Merge facts, settle contradictions and draw patterns."""
    with _person("change", **whose) as (memory, peer, agent, _):
        done = memory.dream(force=not if_due, peer=peer, agent=agent)
    record = {**vars(done), "patterns": list(map(fact_json, done.patterns))}
    summary = f"Merged: {done.merged:,}. Contradictions: {done.contradictions:,}. Patterns: {len(done.patterns):,}."
    _show(as_json, record, summary if done.ran else "No dream is due.", *map(fact_line, done.patterns))


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False), default="-")
@click.option("--everyone", is_flag=True, help="Every peer's and agent's, as for a backup.")
@_common
def export(file: str, everyone: bool, as_json: bool, **whose: Any) -> None:
    """Write messages, facts and tombstones as JSON Lines to FILE, or to stdout."""
    if everyone and whose["peer"]:
        raise click.UsageError("--everyone and --peer contradict each other")
    replacing = None if file == "-" else file
    with _person("read", **whose, everyone=everyone, replacing=replacing) as (memory, peer, agent, _):
        target = sys.stdout.buffer if file == "-" else file
        written = memory.export_jsonl(
            target, peer=None if everyone else peer, agent=whose["agent"] if everyone else agent
        )
    if file != "-":
        _show(as_json, asdict(written), _summary(written))


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True), default="-")
@click.option("--restore-erased", is_flag=True, help="Also bring back what was erased from this store.")
@store_option
@json_option
def import_file(file: str, restore_erased: bool, store: Path | None, as_json: bool) -> None:
    """Add the export in FILE, or on stdin. Each line keeps its own peer. After an error nothing has changed."""
    with _person("create", store=store, peer=None, agent=None) as person:
        source = sys.stdin.buffer if file == "-" else file
        added = person.memory.import_jsonl(source, restore_erased=restore_erased)
    if added.erased:
        note(f"left out {added.erased:,} record(s) that were erased from this store; --restore-erased brings them back")
    _show(as_json, asdict(added), _summary(added))


def _summary(counts: "Transferred") -> str:
    return f"Messages: {counts.messages:,}. Facts: {counts.facts:,}. Tombstones: {counts.tombstones:,}."


def _grounds_json(grounds: "Explanation") -> dict[str, object]:
    return {
        "fact": fact_json(grounds.fact),
        "sources": [
            {"time": iso(each.time), "retracts": each.retracts, "message": each.message and message_json(each.message)}
            for each in grounds.sources
        ],
        "premises": list(map(_grounds_json, grounds.premises)),
        "replaces": list(map(fact_json, grounds.replaces)),
        "replaced_by": grounds.replaced_by and fact_json(grounds.replaced_by),
    }


def _grounds_lines(grounds: "Explanation") -> Iterator[str]:
    yield fact_line(grounds.fact)
    for source in grounds.sources:
        said = message_line(source.message) if source.message else f"[{local_time(source.time)}] no message is kept"
        yield f"  {'taken back' if source.retracts else 'from'} {said}"
    for premise in grounds.premises:
        first, *rest = _grounds_lines(premise)
        yield from (f"  rests on {first}", *(f"  {line}" for line in rest))
    yield from (f"  replaces {fact_line(fact)}" for fact in grounds.replaces)
    if grounds.replaced_by:
        yield f"  replaced by {fact_line(grounds.replaced_by)}"
