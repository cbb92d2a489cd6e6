"""Inspects the modules of macOS wheels, which cannot be run here. Usage: python wheels/macos.py WHEEL...

Needs lief, which build.py installs for build/wheels/tools/bin/python.
"""

import hashlib
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import lief
from contents import read, report
from toolbox import fetch_python, python_version

PROCESSORS = {
    "arm64": ("osx-arm64", lief.MachO.Header.CPU_TYPE.ARM64),
    "x86_64": ("osx-64", lief.MachO.Header.CPU_TYPE.X86_64),
}
SYSTEM_LIBRARY = "/usr/lib/libSystem.B.dylib"
FLAT_LOOKUP = -2  # in place of a library's number: whoever has the symbol when the module is loaded
CODE_DIRECTORY = 0xFADE0C02


def exports(binary: lief.MachO.Binary) -> set[str]:
    return {symbol.name for symbol in binary.exported_symbols}


def signature_holds(data: bytes, binary: lief.MachO.Binary) -> bool:
    """Whether the signature has the right hash of every page before it."""
    if not binary.has_code_signature:
        return False
    start = binary.code_signature.data_offset
    (count,) = struct.unpack_from(">I", data, start + 8)
    for _, offset in struct.iter_unpack(">II", data[start + 12 : start + 12 + 8 * count]):
        blob = data[start + offset :]
        if blob.startswith(struct.pack(">I", CODE_DIRECTORY)):
            hashes_at, pages, limit, page_bits = struct.unpack_from(">16xI8xII3xB", blob)
            code, size = data[:start], 1 << page_bits
            hashes = b"".join(hashlib.sha256(code[at : at + size]).digest() for at in range(0, start, size))
            return limit == start and blob[hashes_at : hashes_at + 32 * pages] == hashes
    return False


def module_faults(name: str, data: bytes, processor: str, system: tuple[int, int], python: set[str]) -> Iterator[str]:
    binary = lief.parse(data)
    if binary.header.cpu_type != PROCESSORS[processor][1]:
        yield f"is for the processor {binary.header.cpu_type.name}"
    minimum = tuple(binary.build_version.minos if binary.has_build_version else binary.version_min.version)[:2]
    if minimum > system:
        yield f"needs macOS {minimum[0]}.{minimum[1]}"
    libraries = [each.name for each in binary.libraries if each.command != lief.MachO.LoadCommand.TYPE.ID_DYLIB]
    if libraries != [SYSTEM_LIBRARY]:
        yield f"links {libraries}"
    # The linker adds the last two.
    if (exported := exports(binary) - {"___dso_handle", "__mh_dylib_header"}) != {f"_PyInit_{name}"}:
        yield f"exports {sorted(exported)}"
    # The linker leaves any name that it cannot find to the loader, so a misspelt one would fail only on a Mac.
    looked_up = {each.symbol.name for each in binary.bindings if each.library_ordinal == FLAT_LOOKUP}
    if not looked_up:
        yield "imports nothing from Python"
    if unknown := looked_up - python:
        yield f"imports {sorted(unknown)}, which Python does not export"
    if processor == "arm64" and not signature_holds(data, binary):
        yield "has no valid signature"


def faults(wheel: Path) -> Iterator[str]:
    if not (tag := re.search(r"-macosx_(\d+)_(\d+)_(arm64|x86_64)\.whl$", wheel.name)):
        sys.exit(f"{wheel} is not named like a wheel for macOS")
    version, system, processor = python_version(wheel), (int(tag[1]), int(tag[2])), tag[3]
    interpreter = fetch_python(version, PROCESSORS[processor][0]) / "bin" / f"python{version}"
    python = exports(lief.parse(interpreter.read_bytes()))
    modules = {Path(name).name: data for name, data in read(wheel).items() if name.endswith(".so")}
    if not modules:
        yield "it holds no module"
    for file, data in modules.items():
        yield from (f"{file} {fault}" for fault in module_faults(file.split(".")[0], data, processor, system, python))


if __name__ == "__main__":
    lief.logging.disable()  # It logs a harmless read error for each module that zig has linked.
    report(faults, __doc__)
