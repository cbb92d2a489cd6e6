"""Files that we write among the user's own. A last line with a checksum shows whether one is still as we wrote it."""

import hashlib
from pathlib import Path

from hermes_synapse._base.files import read_text
from hermes_synapse.errors import InputError

_NOTICE = "Written by hermes-synapse, which leaves this file alone once it is edited."


def sealed(path: Path, text: str) -> str:
    """`text`, which ends with a line end, and then its seal as a comment of Markdown or of Python."""
    seal = f"{_NOTICE} {hashlib.sha256(text.encode()).hexdigest()[:32]}"
    return text + (f"<!-- {seal} -->\n" if path.suffix == ".md" else f"# {seal}\n")


def is_the_users(path: Path) -> bool:
    """Whether something is at `path` that we did not write, or that was changed in more than its encoding."""
    if path.is_symlink() or not path.exists():
        return path.is_symlink()
    try:
        text = read_text(path)
    except InputError:
        return True
    return text != sealed(path, text[: text.rfind("\n", 0, -1) + 1])
