"""The wheels that the plugin keeps. They are packed from what is installed here, so nothing is ever fetched."""

import base64
import csv
import hashlib
import io
import re
import sysconfig
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module, metadata
from pathlib import Path

from hermes_synapse.errors import InputError
from hermes_synapse.hosts.hermes import NAME
from hermes_synapse.hosts.hermes.loader import python_tag

_NEEDED = ("numpy", "PyStemmer", "ruamel.yaml")  # The other dependencies serve the command line.
_LEFT_OUT = re.compile(r"^\.\./|(^|/)(__pycache__|tests)/|\.(pyc|pth|pyx|pxd|pxi)$|\.dist-info/(?!licenses/|LICEN)")


@dataclass(frozen=True)
class Given:
    """A wheel that the user built."""

    file: Path

    @property
    def name(self) -> str:
        return self.file.name

    def content(self) -> bytes:
        return self.file.read_bytes()

    def equals(self, file: Path) -> bool:
        return file.is_file() and file.read_bytes() == self.content()


@dataclass(frozen=True)
class Packed:
    """An installed distribution, with its files by their names in the wheel."""

    distribution: metadata.Distribution
    files: Mapping[str, Path]

    @property
    def name(self) -> str:
        return f"{self._stem}-{self._tag}.whl"

    def content(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in [*self._members(), (self._record_name, self._record)]:
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()

    def equals(self, file: Path) -> bool:
        try:
            with zipfile.ZipFile(file) as archive:
                return archive.read(self._record_name) == self._record
        except (OSError, KeyError, zipfile.BadZipFile):
            return False

    @property
    def _stem(self) -> str:
        return f"{_normal(self.distribution.name)}-{self.distribution.version}"

    @property
    def _is_pure(self) -> bool:
        return not any(name.endswith((".so", ".pyd")) for name in self.files)

    @property
    def _tag(self) -> str:
        python, platform = python_tag(), _normal(sysconfig.get_platform())
        return "py3-none-any" if self._is_pure else f"{python.removesuffix('t')}-{python}-{platform}"

    @property
    def _record_name(self) -> str:
        return f"{self._stem}.dist-info/RECORD"

    @cached_property
    def _record(self) -> bytes:
        text = io.StringIO()
        rows = csv.writer(text, lineterminator="\n")
        for name, data in self._members():
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            rows.writerow((name, f"sha256={digest}", len(data)))
        rows.writerow((self._record_name, "", ""))
        return text.getvalue().encode()

    def _members(self) -> Iterator[tuple[str, bytes]]:
        info = f"{self._stem}.dist-info/"
        for name in sorted(self.files):
            yield re.sub(r"^[^/]+\.dist-info/", info, name), self.files[name].read_bytes()
        for name in ("METADATA", "entry_points.txt"):
            if text := self.distribution.read_text(name):
                yield info + name, text.encode()
        fields = f"Generator: {NAME}\nRoot-Is-Purelib: {str(self._is_pure).lower()}\nTag: {self._tag}"
        yield info + "WHEEL", f"Wheel-Version: 1.0\n{fields}\n".encode()


Wheel = Given | Packed


def installed_wheels() -> list[Wheel]:
    ours = metadata.distribution(NAME)
    licences = {name: file for name, file in _listed_files(ours).items() if ".dist-info/" in name}
    wheels: list[Wheel] = [Packed(ours, licences | dict(_own_files()))]
    for distribution in map(metadata.distribution, _NEEDED):
        if not (files := _listed_files(distribution)):
            raise InputError(f"{distribution.name} was installed without a list of its files; pass --wheels DIR")
        wheels.append(Packed(distribution, files))
    return wheels


def given_wheels(folder: Path) -> list[Wheel]:
    files = sorted(folder.glob("*-*-*-*-*.whl"))
    projects = [_normal(file.name.partition("-")[0]) for file in files]
    for project in dict.fromkeys([*map(_normal, (NAME, *_NEEDED)), *projects]):
        if (count := projects.count(project)) != 1:
            raise InputError(f"{folder} must hold one wheel of {project}, and holds {count}")
    if damaged := [file for file in files if not zipfile.is_zipfile(file)]:
        raise InputError(f"{damaged[0]} is not a wheel")
    return [Given(file) for file in files]


def _listed_files(distribution: metadata.Distribution) -> dict[str, Path]:
    files = {file.as_posix(): Path(str(file.locate())) for file in distribution.files or ()}
    return {name: file for name, file in files.items() if not _LEFT_OUT.search(name) and file.is_file()}


def _own_files() -> Iterator[tuple[str, Path]]:
    """From the folders, since an editable install lists no source and may keep the compiled core elsewhere."""
    for package in ("hermes_synapse", "hermes_synapse._core"):
        for folder in map(Path, import_module(package).__path__):
            for file in filter(Path.is_file, folder.rglob("*")):
                name = f"{package.replace('.', '/')}/{file.relative_to(folder).as_posix()}"
                if not _LEFT_OUT.search(name):
                    yield name, file


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
