"""`hermes-synapse skills`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_synapse._base.times import local_time
from hermes_synapse.cli.options import json_option, store_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.tables import one_line, print_table
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.skills import Card, Skills


def _open(store: Path | None) -> "Skills":
    """Only recording makes the file, so that a mistyped --store leaves nothing behind."""
    from hermes_synapse.app.skills import STORE_FILE
    from hermes_synapse.skills import Skills

    config = Config.load(store=store)
    path = config.require_store_path(STORE_FILE)
    return click.get_current_context().with_resource(Skills(path if path.exists() else None, config=config))


def _type_of(skills: "Skills", name: str) -> str:
    """A card may be named by its id too, since a type that came from a goal is long."""
    if skills.card(name) is not None:
        return name
    return next((card.task_type for card in skills.cards() if card.id == name), name)


def _print_card(card: "Card") -> None:
    click.echo(f"{one_line(card.name, 200)} (version {card.version}, {card.source})")
    for line in card.text.splitlines():
        click.echo(one_line(line))


@click.group("skills")
def command() -> None:
    """Show, export and evolve the procedures learned from runs."""


@command.command("list")
@store_option
@json_option
def list_cards(store: Path | None, as_json: bool) -> None:
    """List the cards."""
    cards = _open(store).cards()
    if as_json:
        print_json([card.to_dict() for card in cards])
    elif cards:
        rows = (
            (
                c.id,
                one_line(c.task_type, 50),
                len(c.steps),
                c.runs,
                f"{c.success_rate:.0%}",
                f"{c.confidence:.2f}",
                c.version,
            )
            for c in cards
        )
        print_table(("ID", "TYPE", "STEPS", "RUNS", "SUCCESS", "CONFIDENCE", "VERSION"), rows)
    else:
        note(
            "there are no cards yet. They are learned from tasks that succeed in `dispatch` or `worker`, and by `sync`"
        )


@command.command()
@click.argument("name", nargs=-1, required=True, metavar="TYPE|ID|GOAL")
@store_option
@json_option
def show(name: tuple[str, ...], store: Path | None, as_json: bool) -> None:
    """Print a card and its versions: that of TYPE or ID, or else the one that a brief for GOAL would carry."""
    skills, words = _open(store), " ".join(name)
    card = skills.card(_type_of(skills, words)) or skills.find(words)
    if card is None:
        raise InputError("no card has that type or id, or a goal like it; see `hermes-synapse skills list`")
    versions = skills.versions(card.task_type)
    if as_json:
        print_json(card.to_dict() | {"versions": [asdict(version) for version in versions]})
        return
    _print_card(card)
    click.echo()
    rows = (
        (
            v.number,
            v.source,
            f"{local_time(v.time):%Y-%m-%d %H:%M}",
            one_line(", ".join(v.steps), 70),
        )
        for v in versions
    )
    print_table(("VERSION", "SOURCE", "WRITTEN", "STEPS"), rows)


@command.command()
@click.argument("names", nargs=-1, metavar="[TYPE]...")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of skills, such as ~/.openclaw/skills. Default: that of the Hermes home.",
)
@store_option
@json_option
def export(names: tuple[str, ...], folder: Path | None, store: Path | None, as_json: bool) -> None:
    """Write each card of TYPE as a SKILL.md; by default all that have instructions. Edited files are left alone."""
    from hermes_synapse.skills.export import EditedFileError

    skills = _open(store)
    types = [_type_of(skills, name) for name in names] or [c.task_type for c in skills.cards() if c.instructions]
    written, refused = {}, {}
    for task_type in types:
        try:
            written[task_type] = str(skills.export(task_type, folder))
        except EditedFileError as error:
            refused[task_type] = str(error)
            note(str(error))
    if as_json:
        print_json({"written": written, "refused": refused})
    elif written:
        click.echo("\n".join(written.values()))
    if not types:
        note("there are no cards to export: a card needs steps, pitfalls or an evolved text")
    if refused:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("name", metavar="TYPE")
@click.option("--evaluator", required=True, metavar="COMMAND|MODULE:FUNCTION", help="What scores a text on an example.")
@click.option(
    "--examples",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="JSON lines, or a JSON list. Default: the goals and inputs of the recorded runs.",
)
@click.option("--max-calls", type=click.IntRange(min=1), default=100, show_default=True, help="Of the evaluator.")
@click.option("--max-model-calls", type=click.IntRange(min=1), default=10, show_default=True, help="Of the model.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="For each run of an evaluator command.",
)
@click.option("--seed", type=int, default=0, help="Decides which examples are held out.")
@store_option
@json_option
def evolve(
    name: str,
    evaluator: str,
    examples: Path | None,
    max_calls: int,
    max_model_calls: int,
    timeout: float,
    seed: int,
    store: Path | None,
    as_json: bool,
) -> None:
    """Have the model of the `llm` settings rewrite a card. The text is adopted if it wins on held-out examples.

    A COMMAND reads {"payload": {"text", "example"}} on stdin, and prints a score or {"score", "feedback"}.
    """
    from hermes_synapse.app.evaluators import open_evaluator, read_examples

    skills = _open(store)
    given = None if examples is None else read_examples(examples)
    with open_evaluator(evaluator, timeout, Config.load(store=store)) as evaluate:
        found = skills.evolve(
            _type_of(skills, name),
            evaluate,
            examples=given,
            max_calls=max_calls,
            max_model_calls=max_model_calls,
            seed=seed,
        )
    if as_json:
        print_json(asdict(found))
        return
    if found.before is None:
        click.echo("The search found no better text. The card is unchanged.")
    else:
        verdict = "It is adopted." if found.adopted else "It did not win, and the card is unchanged."
        click.echo(
            f"On {found.held_out} held-out examples the new text scored {found.after:.3g}, the old {found.before:.3g}."
        )
        click.echo(verdict)
    note(f"{found.evaluator_calls} evaluator calls, {found.model_calls} model calls")


@command.command()
@click.argument("name", metavar="TYPE")
@click.argument("version", type=click.IntRange(min=1), required=False)
@store_option
@json_option
def rollback(name: str, version: int | None, store: Path | None, as_json: bool) -> None:
    """Make VERSION of a card current; by default the one before."""
    skills = _open(store)
    card = skills.rollback(_type_of(skills, name), version)
    if as_json:
        print_json(card.to_dict())
    else:
        _print_card(card)


@command.command()
@click.argument("name", metavar="TYPE")
@store_option
@json_option
def remove(name: str, store: Path | None, as_json: bool) -> None:
    """Erase a type's card, versions and runs."""
    skills = _open(store)
    if not skills.remove(_type_of(skills, name)):
        raise InputError("no runs have that type; see `hermes-synapse skills list`")
    if as_json:
        print_json({"removed": True})
    else:
        click.echo("Removed.")
