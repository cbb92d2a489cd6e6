"""Works out the changes that put the plugin into a Hermes home, or take it out."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path

from hermes_synapse._base.files import write_private
from hermes_synapse.cron.jobs.program import find_hermes, installers_folders, root_home
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.hosts.hermes import NAME, loader
from hermes_synapse.hosts.hermes.wheels import Wheel
from hermes_synapse.hosts.installing import Change, read_yaml, set_in_yaml
from hermes_synapse.hosts.yaml_edits import Keys, YamlText

_HOST_SETTINGS = "config.yaml"
_ENABLED, _DISABLED, _PROVIDER = ("plugins", "enabled"), ("plugins", "disabled"), ("memory", "provider")
_WRITTEN = ("__init__.py", "plugin.yaml", "wheels/*.whl", "lib", "__pycache__")

# Without `kind`, the host would take the folder for a memory provider alone. It must declare no dependency: the host
# would fetch that by name.
_MANIFEST = """name: {name}
version: "{version}"
description: Briefs for cron jobs and sub-agents, and memory for chats, with secrets kept out.
kind: standalone
"""


def homes(home: Path, profiles: Sequence[str], everywhere: bool) -> list[Path]:
    """The homes of the named `profiles`, or of all, or else `home` itself."""
    root = root_home(home)
    known = {"default": root} | {path.name: path for path in sorted(root.glob("profiles/*")) if path.is_dir()}
    if unknown := [name for name in profiles if name.lower() not in known]:
        raise InputError(f"Hermes has no profile {unknown[0]!r}; it has {', '.join(known)}")
    chosen = known.values() if everywhere else [known[name.lower()] for name in profiles]
    return list(dict.fromkeys(chosen)) or [home]


def host_python(home: Path) -> Path | None:
    """The interpreter that runs Hermes Agent, if it can be found."""
    folders = installers_folders(home)
    if program := find_hermes():
        folders.insert(0, program.resolve().parent)
    environments = (folder for folder in folders if (folder.parent / "pyvenv.cfg").is_file())
    pythons = (folder / name for folder in environments for name in ("python", "python.exe"))
    return next(filter(Path.is_file, pythons), None)


def check_fit(wheels: Sequence[Wheel], python: Path) -> None:
    try:
        answer = subprocess.run([python, "-I", loader.__file__], capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(f"cannot run the Python of Hermes Agent: {error}") from None
    tag = answer.stdout.strip()
    if name := loader.misfit((wheel.name for wheel in wheels), tag):
        raise InputError(
            f"Hermes Agent runs on Python 3.{tag[3:]}, which {name} does not fit. With that version, build wheels from "
            "the source of hermes-synapse (`python -m pip wheel SOURCE -w DIR`), and pass --wheels DIR"
        )


def installation(home: Path, wheels: Sequence[Wheel], provider: bool) -> list[Change | None]:
    """The plugin is switched on last, when all of it is in place."""
    folder, file = plugin_folder(home), home / _HOST_SETTINGS
    document = read_yaml(file)
    enabled = _names(document, _ENABLED, file)
    values = {_ENABLED: enabled if NAME in enabled else [*enabled, NAME], **_without_us(document, _DISABLED, file)}
    copy = Change(f"put the plugin and its wheels in {folder}", partial(_write_folder, folder, wheels))
    switch = set_in_yaml(file, {**values, **({_PROVIDER: NAME} if provider else {})})
    return [None if _is_current(folder, wheels) else copy, switch]


def removal(home: Path) -> list[Change | None]:
    folder, file = plugin_folder(home), home / _HOST_SETTINGS
    document = read_yaml(file)
    values = _without_us(document, _ENABLED, file) | ({_PROVIDER: ""} if document.get(_PROVIDER) == NAME else {})
    delete = Change(f"delete the plugin in {folder}", partial(_delete, folder))
    return [set_in_yaml(file, values), delete if written_in(folder) else None]


def written_in(folder: Path) -> list[Path]:
    """What the installer and the plugin have put there. The folder may also be the user's clone of this project."""
    return [path for pattern in _WRITTEN for path in folder.glob(pattern)]


def other_provider(home: Path) -> str | None:
    name = read_yaml(home / _HOST_SETTINGS).get(_PROVIDER)
    return str(name) if name and name != NAME else None


def plugin_folder(home: Path) -> Path:
    return home / "plugins" / NAME


def _names(document: YamlText, keys: Keys, file: Path) -> list[object]:
    names = document.get(keys) or []
    if not isinstance(names, list):
        raise InputError(f"{file}: {'.'.join(keys)} must be a list of names")
    return names


def _without_us(document: YamlText, keys: Keys, file: Path) -> dict[Keys, object]:
    names = _names(document, keys, file)
    return {keys: [name for name in names if name != NAME]} if NAME in names else {}


def _own_files() -> dict[str, bytes]:
    manifest = _MANIFEST.format(name=NAME, version=metadata.version(NAME))
    return {"__init__.py": Path(loader.__file__).read_bytes(), "plugin.yaml": manifest.encode()}


def _is_current(folder: Path, wheels: Sequence[Wheel]) -> bool:
    return (
        all((folder / name).is_file() and (folder / name).read_bytes() == data for name, data in _own_files().items())
        and {file.name for file in folder.glob("wheels/*.whl")} == {wheel.name for wheel in wheels}
        and all(wheel.equals(folder / "wheels" / wheel.name) for wheel in wheels)
    )


def _write_folder(folder: Path, wheels: Sequence[Wheel]) -> None:
    with _reporting(folder):
        kept = {folder / "wheels" / wheel.name: wheel for wheel in wheels}
        for file, wheel in kept.items():
            if not wheel.equals(file):
                write_private(file, wheel.content())
        for file in set(folder.glob("wheels/*.whl")) - kept.keys():
            file.unlink()
        # Windows keeps the files that a running host has loaded, so what is still to be used must not be half deleted.
        for old in set(folder.glob("lib/*")) - {loader.library(folder)}:
            shutil.rmtree(old, ignore_errors=True)
        for name, data in _own_files().items():
            write_private(folder / name, data)


def _delete(folder: Path) -> None:
    with _reporting(folder):
        if folder.is_symlink():
            folder.unlink()
            return
        for path in written_in(folder):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for emptied in (folder / "wheels", folder):
            with suppress(OSError):  # It holds something else.
                emptied.rmdir()


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot change {error.filename or folder}: {error.strerror}") from None
