"""hermes-synapse as a plugin of Hermes Agent: hooks and tools, and a MemoryProvider if it is selected as one.

`hermes-synapse install hermes` writes this folder. The package and what it needs are kept in `wheels/` and run from
`lib/`, so the host's environment stays untouched and may be rebuilt. This file uses the standard library alone.
"""

import importlib.util
import logging
import shutil
import sys
import sysconfig
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_REPAIR = "run `hermes-synapse install hermes` again"

_log = logging.getLogger("hermes_synapse.plugin")


def register(ctx: Any) -> None:
    try:
        if importlib.util.find_spec("hermes_synapse") is None:
            # Last, so that the host's own version of any package wins.
            sys.path.append(str(unpacked(Path(__file__).resolve().parent, python_tag())))
        from hermes_synapse.hosts import hermes

        hermes.register(ctx)
    except Exception as error:
        # The host would log a provider's failure only at debug level.
        _log.error("hermes-synapse is off: %s. To repair it, %s", error, _REPAIR)
        raise


def python_tag() -> str:
    """Such as `cp311`."""
    return f"cp{sys.version_info[0]}{sys.version_info[1]}{'t' if sysconfig.get_config_var('Py_GIL_DISABLED') else ''}"


def misfit(wheels: Iterable[str], python: str) -> str | None:
    """The first of these file names that is of a wheel for another Python than the tag `python`."""
    for name in wheels:
        oldest, abi = name.split("-")[-3:-1]
        stable = abi == "abi3" and not python.endswith("t") and int(oldest[3:]) <= int(python[3:])
        if not (stable or abi in ("none", python)):
            return name
    return None


def library(folder: Path) -> Path:
    """Where the kept wheels are unpacked. Other wheels give another name."""
    wheels = sorted((folder / "wheels").glob("*.whl"))
    sizes = ascii([(wheel.name, (status := wheel.stat()).st_size, status.st_mtime_ns) for wheel in wheels])
    return folder / "lib" / f"{zlib.crc32(sizes.encode()):08x}"


def unpacked(folder: Path, python: str) -> Path:
    """The folder that holds the content of the kept wheels. Several processes may make it at once."""
    wheels = sorted((folder / "wheels").glob("*.whl"))
    if not wheels:
        raise ImportError(f"{folder / 'wheels'} holds no wheel")
    if name := misfit((wheel.name for wheel in wheels), python):
        raise ImportError(f"Hermes Agent runs on Python 3.{python[3:]}, which the kept {name} does not fit")
    target = library(folder)
    if not target.is_dir():
        target.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=target.parent))
        try:
            for wheel in wheels:
                _extract(wheel, draft)
            draft.rename(target)
        except OSError:
            if not target.is_dir():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return target


def _extract(wheel: Path, folder: Path) -> None:
    """Others' metadata stays out, or the host would take those packages for installed in its environment."""
    with zipfile.ZipFile(wheel) as archive:
        ours = wheel.name.startswith("hermes_synapse-")
        archive.extractall(folder, [name for name in archive.namelist() if ours or ".dist-info/" not in name])


if __name__ == "__main__":
    print(python_tag())  # The installer asks the host's Python.
