"""Writes a card as a SKILL.md that Hermes Agent and OpenClaw both load."""

import json
import re
import unicodedata
from pathlib import Path

from hermes_synapse._base.files import write_private
from hermes_synapse._base.seals import is_the_users, sealed
from hermes_synapse.errors import SynapseError
from hermes_synapse.skills.model import Card

_NAME_CHARACTERS = 40  # with the prefix and the id, under the hosts' 64
_DESCRIPTION_CHARACTERS = 300


class EditedFileError(SynapseError):
    """The file is the user's: they wrote it, or changed it."""


def export(card: Card, folder: Path) -> Path:
    path = folder / skill_name(card) / "SKILL.md"
    if is_the_users(path):
        raise EditedFileError(f"{path} was edited or is not ours, and was left alone. Move it away to export again")
    write_private(path, sealed(path, _document(card)).encode())
    return path


def skill_name(card: Card) -> str:
    """The prefix keeps it apart from the host's own skills, and the id from types that are spelt alike."""
    letters = unicodedata.normalize("NFKD", card.task_type).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:_NAME_CHARACTERS].rstrip("-")
    return "-".join(filter(None, ["learned", slug, card.id if slug != card.task_type else ""]))


def _document(card: Card) -> str:
    title, description = (" ".join(_printable(text).split()) for text in (card.name, card.description))
    # A JSON string is a YAML string too, whatever it holds.
    quoted = json.dumps(description[:_DESCRIPTION_CHARACTERS], ensure_ascii=False)
    header = f"name: {skill_name(card)}\ndescription: {quoted}\nversion: {card.version}.0.0"
    # Hermes can be set to run !`...` in a skill as a shell command, and an error message may hold anything.
    body = f"# {title}\n\n{_printable(card.text)}".replace("!`", "! `")
    return f"---\n{header}\n---\n\n{body}\n\n"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
