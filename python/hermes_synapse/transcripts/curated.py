"""`USER.md` and `MEMORY.md`."""

import re
from collections.abc import Callable
from pathlib import Path

from hermes_synapse._base.files import read_text
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.model import Curated

_SEPARATOR = re.compile(r"^[^\S\n]*§[^\S\n]*$", re.MULTILINE)


def read_curated(folder: Path, note: Callable[[str], None]) -> Curated:
    """The two files in `folder`, in any letter case. One that cannot be read is reported to `note` and left out."""
    entries: dict[str, tuple[str, ...]] = {}
    for name in ("user", "memory"):
        spellings = (f"{name.upper()}.md", f"{name}.md", f"{name.title()}.md", f"{name.upper()}.MD")
        try:
            file = next((folder / spelling for spelling in spellings if (folder / spelling).is_file()), None)
            entries[name] = () if file is None else split_entries(read_text(file))
        except (InputError, OSError) as error:
            note(f"curated memory was left out: {error}")
    return Curated(**entries)


def split_entries(text: str) -> tuple[str, ...]:
    """Only a line that holds nothing but `§` parts entries: a secret may span any other line break."""
    return tuple(filter(None, map(str.strip, _SEPARATOR.split(text))))
