"""The format of the files in `cues/`."""

import re

_SECTION = re.compile(r"\n\[(.+)\]")
_OPTION = re.compile(r"\n(\w+) = (.*(?:\n .*)*)")

CueFile = dict[str, dict[str, str]]


def parse(text: str) -> CueFile:
    """The sections of a file. `configparser` would take as long over them as all the rest of loading does."""
    pieces = _SECTION.split(text)
    return {name: dict(_OPTION.findall(body)) for name, body in zip(pieces[1::2], pieces[2::2], strict=True)}


def openings(file: CueFile) -> list[str]:
    subjects, links, traits = (entries(file, "notes", name) for name in ("subject", "link", "trait"))
    return [*traits, *(f"{subject} {verb}" for subject in subjects for verb in (*links, *traits))]


def entries(file: CueFile, section: str, name: str) -> list[str]:
    return [entry.strip() for entry in file.get(section, {}).get(name, "").split(",") if entry.strip()]
