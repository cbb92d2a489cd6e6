"""Checks that wheels hold this checkout's package and nothing else. Usage: python wheels/contents.py WHEEL..."""

import base64
import csv
import email
import hashlib
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from toolbox import ROOT, python_version

SOURCE = ROOT / "python"
CORE = "hermes_synapse/_core"
TABLES = f"{CORE}/rules.dfa"
NOT_SHIPPED = re.compile(r"/__pycache__/|\.(pyx|pxd|pxi|so|pyd|dfa)$")
METADATA = ("METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE", "licenses/csrc/text/LICENSE-UNICODE")
# By the end of the platform tag: how a module's name ends, how the file starts, and what names its processor.
MODULES = {
    r"linux.*_x86_64": (".cpython-{}-x86_64-linux-gnu.so", rb"\x7fELF.{14}\x3e\x00"),
    r"linux.*_aarch64": (".cpython-{}-aarch64-linux-gnu.so", rb"\x7fELF.{14}\xb7\x00"),
    r"macosx.*_x86_64": (".cpython-{}-darwin.so", rb"\xcf\xfa\xed\xfe\x07\x00\x00\x01"),
    r"macosx.*_arm64": (".cpython-{}-darwin.so", rb"\xcf\xfa\xed\xfe\x0c\x00\x00\x01"),
    r"win_amd64": (".cp{}-win_amd64.pyd", rb"MZ.{,1024}?PE\x00\x00\x64\x86"),
}
BUILD_PATH = re.compile(re.escape(bytes(ROOT)) + rb"|(?:/tmp|/home|/root|/Users|\.\./\.\.)/[\w./-]+")


def read(wheel: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def sources() -> dict[str, bytes]:
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not NOT_SHIPPED.search(name)}


def metadata_faults(wheel: Path, files: dict[str, bytes], info: str) -> Iterator[str]:
    *_, python, abi, platforms = wheel.stem.split("-")
    fields = email.message_from_bytes(files.get(f"{info}/WHEEL", b""))
    if set(fields.get_all("Tag", ())) != {f"{python}-{abi}-{platform}" for platform in platforms.split(".")}:
        yield f"the tags in WHEEL are {fields.get_all('Tag')}, unlike the file's name"
    recorded = {row[0]: row[1] for row in csv.reader(files.get(f"{info}/RECORD", b"").decode().splitlines()) if row}
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        if name != f"{info}/RECORD" and recorded.get(name) != f"sha256={digest}":
            yield f"{name} does not match RECORD"


def faults(wheel: Path) -> Iterator[str]:
    files, copied = read(wheel), sources()
    info = "-".join(wheel.name.split("-")[:2]) + ".dist-info"
    kinds = [kind for tag, kind in MODULES.items() if re.search(f"{tag}$", wheel.stem)]
    if not kinds:
        yield "its platform is not one that this script knows"
        return
    suffix, header = kinds[0]
    suffix = suffix.format(python_version(wheel).replace(".", ""))
    modules = {f"{CORE}/{path.stem}{suffix}": path.stem for path in (SOURCE / CORE).glob("*.pyx")}
    expected = {*copied, *modules, TABLES, "hermes_synapse/py.typed", *(f"{info}/{name}" for name in METADATA)}
    expected |= {f"{CORE}/{module}.pyi" for module in modules.values()}

    yield from (f"{name} is missing" for name in sorted(expected - files.keys()))
    yield from (f"{name} does not belong" for name in sorted(files.keys() - expected))
    yield from (f"{name} differs from the source" for name, data in copied.items() if files.get(name, data) != data)
    yield from metadata_faults(wheel, files, info)
    if files.get(TABLES) == b"":
        yield f"{TABLES} is empty"
    for name in sorted(modules.keys() & files.keys()):
        if not re.match(header, files[name], re.DOTALL):
            yield f"{name} is for another system or processor"
        if path := BUILD_PATH.search(files[name]):
            yield f"{name} holds the path {path[0].decode()}"


def report(check: Callable[[Path], Iterable[str]], usage: str | None) -> None:
    """Check each wheel on the command line, and fail if any has a fault."""
    if len(sys.argv) < 2:
        sys.exit(usage)
    failed = False
    for wheel in map(Path, sys.argv[1:]):
        found = list(check(wheel))
        print(f"{wheel.name}: {'FAILED' if found else 'ok'}", *found, sep="\n  ")
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    report(faults, __doc__)
