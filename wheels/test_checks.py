"""Shows that the static checks fail on damaged copies of the macOS arm64 wheel that .ci/wheels has built."""

import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "build" / "wheels" / "dist"
CORE = "hermes_synapse/_core/"


@pytest.fixture
def check(tmp_path):
    """Runs a script on a changed copy of the wheel, and returns its complaints. A file changed to None is left out."""
    (wheel,) = DIST.glob("*macosx*arm64.whl")

    def check(script, start=None, change=None, rename=("", "")):
        with zipfile.ZipFile(wheel) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        if start:
            name = next((name for name in files if name.startswith(start)), start)
            files[name] = change(files.get(name))
        with zipfile.ZipFile(copy := tmp_path / wheel.name.replace(*rename), "w") as archive:
            for name, data in files.items():
                if data is not None:
                    archive.writestr(name, data)
        done = subprocess.run([sys.executable, HERE / script, copy], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1, "")
        return done.stdout

    return check


def for_intel(data):
    return data[:4] + struct.pack("<I", 0x01000007) + data[8:]


@pytest.mark.parametrize("start", [f"{CORE}rules.dfa", f"{CORE}cpu.cpython", f"{CORE}cpu.pyi", "hermes_synapse/py."])
def test_a_missing_file(check, start):
    assert "is missing" in check("contents.py", start, lambda _: None)


@pytest.mark.parametrize(
    ("start", "change", "complaint"),
    [
        (f"{CORE}cpu.pyx", lambda _: b"", "does not belong"),
        ("hermes_synapse/errors.py", lambda data: data + b"\n", "differs from the source"),
        (f"{CORE}rules.dfa", lambda data: data[:-1], "does not match RECORD"),
        (f"{CORE}cpu.cpython", lambda data: data + b"/tmp/build/cpu.c", "holds the path /tmp/build/cpu.c"),
        (f"{CORE}cpu.cpython", for_intel, "another system or processor"),
    ],
)
def test_wrong_contents(check, start, change, complaint):
    assert complaint in check("contents.py", start, change)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (for_intel, "processor X86_64"),
        (lambda data: data.replace(b"libSystem.B", b"libUnknown1"), "links ['/usr/lib/libUnknown1.dylib']"),
        (lambda data: data.replace(b"PyInit_cpu", b"PyInit_gpu"), "exports ['_PyInit_gpu']"),
        (lambda data: data.replace(b"_PyErr_Occurred", b"_PyErr_Happened"), "imports ['_PyErr_Happened']"),
        (lambda data: data.replace(b"neon", b"NEON"), "no valid signature"),
    ],
)
def test_a_wrong_macos_module(check, change, complaint):
    assert complaint in check("macos.py", f"{CORE}cpu.cpython", change)


def test_a_tag_that_promises_an_older_system(check):
    assert "unlike the file's name" in check("contents.py", rename=("11_0", "10_9"))
    assert "needs macOS 11.0" in check("macos.py", rename=("11_0", "10_9"))
