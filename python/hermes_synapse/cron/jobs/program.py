"""Where Hermes Agent is installed."""

import shutil
import sys
from pathlib import Path

from hermes_synapse.config import hermes_home


def root_home(home: Path) -> Path:
    """The home that holds the installation: `home`, or the one of which it is a profile."""
    return home.parent.parent if home.parent.name == "profiles" else home


def installers_folders(home: Path) -> list[Path]:
    """Where the host's own installer puts its commands and its Python."""
    return [root_home(home) / "hermes-agent" / "venv" / name for name in ("bin", "Scripts")]


def find_hermes() -> Path | None:
    """The `hermes` command: on the PATH, in our own environment, or where its installer puts it."""
    folders = (None, Path(sys.executable).parent, *installers_folders(hermes_home()))
    return next((Path(found) for folder in folders if (found := shutil.which("hermes", path=folder))), None)
