"""Writes a card as a SKILL.md that Hermes Agent and OpenClaw both load."""

import hashlib
import json
import re
import unicodedata
from pathlib import Path

from hermes_synapse._base.files import read_text, write_private
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.skills.model import SkillCard

_SEAL = "<!-- Written by hermes-synapse, which leaves this file alone once it is edited. {} -->\n"
_NAME_CHARACTERS = 40  # with the prefix and the id, under the hosts' 64
_DESCRIPTION_CHARACTERS = 300


class EditedFileError(SynapseError):
    """The file is the user's: they wrote it, or changed it."""


def export(card: SkillCard, folder: Path) -> Path:
    path = folder / skill_name(card) / "SKILL.md"
    if path.is_symlink() or (path.exists() and not _is_as_written(path)):
        raise EditedFileError(f"{path} was edited or is not ours, and was left alone. Move it away to export again")
    write_private(path, _sealed(_document(card)).encode())
    return path


def skill_name(card: SkillCard) -> str:
    """The prefix keeps it apart from the host's own skills, and the id from types that are spelt alike."""
    letters = unicodedata.normalize("NFKD", card.task_type).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:_NAME_CHARACTERS].rstrip("-")
    return "-".join(filter(None, ["learned", slug, card.id if slug != card.task_type else ""]))


def _document(card: SkillCard) -> str:
    title, description = (" ".join(_printable(text).split()) for text in (card.name, card.description))
    # A JSON string is a YAML string too, whatever it holds.
    quoted = json.dumps(description[:_DESCRIPTION_CHARACTERS], ensure_ascii=False)
    header = f"name: {skill_name(card)}\ndescription: {quoted}\nversion: {card.version}.0.0"
    # Hermes can be set to run !`...` in a skill as a shell command, and an error message may hold anything.
    body = f"# {title}\n\n{_printable(card.text)}".replace("!`", "! `")
    return f"---\n{header}\n---\n\n{body}\n\n"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def _sealed(document: str) -> str:
    return document + _SEAL.format(hashlib.sha256(document.encode()).hexdigest()[:32])


def _is_as_written(path: Path) -> bool:
    try:
        text = read_text(path)
    except InputError:
        return False
    return text == _sealed(text[: text.rfind(_SEAL.partition("{}")[0])])
