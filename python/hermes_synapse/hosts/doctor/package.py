"""This installation: its version, its compiled core, SQLite and the extras."""

import platform
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module, metadata

from hermes_synapse.hosts.doctor.finding import Finding

NAME = "hermes-synapse"

_MODULES = {
    "numpy": "numpy",
    "rich": "rich",
    "PyStemmer": "Stemmer",
    "cronsim": "cronsim",
    "ruamel.yaml": "ruamel.yaml",
}
_FOR_DEVELOPERS = ("test", "test-portable", "bench", "lint")
_REQUIREMENT = re.compile(r"""([\w.-]+).*\bextra *== *["']([\w-]+)["']""")


def check() -> Iterator[Finding]:
    python = f"Python {platform.python_version()} ({sys.executable})"
    yield Finding(NAME, "ok", f"{metadata.version(NAME)} on {python}")
    yield _core()
    yield from _dependencies()
    yield _sqlite()
    for extra, packages in _extras().items():
        versions = {name: _version(name) for name in packages}
        if all(versions.values()):
            yield Finding(f"extra {extra}", "ok", ", ".join(f"{name} {number}" for name, number in versions.items()))
        else:
            yield Finding(f"extra {extra}", "off", "not installed", _install(extra))


def needed(extra: str, user: str) -> Iterator[Finding]:
    """A problem if `extra` is missing, which `user` needs."""
    if not all(map(_version, _extras().get(extra, ()))):
        yield Finding(user, "problem", f"it needs the extra {extra}", _install(extra))


def _install(extra: str) -> str:
    return f'pip install "{NAME}[{extra}]"'


def _core() -> Finding:
    try:
        from hermes_synapse._core.cpu import vector_path
    except ImportError as error:
        return Finding("core", "problem", f"it does not load: {error}", f"pip install --force-reinstall path/to/{NAME}")
    return Finding("core", "ok", f"{vector_path()} path on {platform.machine()}")


def _dependencies() -> Iterator[Finding]:
    for name, module in _MODULES.items():
        try:
            import_module(module)
        except ImportError as error:
            cause = str(error).strip().partition("\n")[0]
            yield Finding(
                "dependency", "problem", f"{name} does not load: {cause}", f"pip install --force-reinstall {name}"
            )


def _sqlite() -> Finding:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
        except sqlite3.OperationalError:
            fix = "use a Python whose SQLite has FTS5, such as that of python.org"
            return Finding("sqlite", "problem", f"{sqlite3.sqlite_version} lacks FTS5, which memory needs", fix)
    return Finding("sqlite", "ok", f"{sqlite3.sqlite_version} with FTS5")


def _extras() -> dict[str, list[str]]:
    extras: dict[str, list[str]] = {}
    for found in filter(None, map(_REQUIREMENT.match, metadata.requires(NAME) or ())):
        if found[1] != NAME and found[2] not in _FOR_DEVELOPERS:
            extras.setdefault(found[2], []).append(found[1])
    return dict(sorted(extras.items()))


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
