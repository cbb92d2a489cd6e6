"""Where jobs, the marks of reports, and locks are kept."""

import hashlib
from pathlib import Path

FOLDER = "synapse-cron"


def own_file(home: Path, kind: str, name: str) -> Path:
    return home / FOLDER / kind / name


def digest(*values: object) -> str:
    """A short name for `values` that shows nothing of them."""
    return hashlib.blake2s(ascii(values).encode(), digest_size=6).hexdigest()
