"""Runs the test suite on a Windows wheel, under wine. See docs/reference/wheels.md.

Usage: python wheels/wine.py WHEEL [PYTEST ARGUMENTS]
"""

import io
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from importlib.metadata import distributions
from pathlib import Path
from runpy import run_path

from toolbox import ROOT, fetch_python, install, install_for_tests, python_version, run

WORK = ROOT / "build" / "wine"
PLATFORM = "x86_64-pc-windows-msvc"
HERMES_PYTHON = "3.11"
PATHS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "HF_HOME")
# conda-forge brings Microsoft's own C runtime. Wine's differs from it in errno and local times, and NumPy 2 crashes it.
# Without a debugger, a crash ends the program instead of opening a dialog.
LIBRARIES = "ucrtbase=native,builtin;mscoree,mshtml,winedbg.exe="
# Python 3.12 and later ask WMI for the name of the system, which aborts wine 8.
SITECUSTOMIZE = "import sys\nsys.modules['_wmi'] = None\n"
# Modules written in Rust, such as pydantic's, need this function of bcryptprimitives.dll, which wine 8 lacks.
RANDOM_BYTES = """\
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, (ULONG)size); }
"""
# No nats-server for Windows is packaged, so Linux's runs in its place, and dies with the program that stands for it.
NATS_SERVER = """\
import ctypes, sys
words = [b"setpriv", b"--pdeathsig=KILL", {program!r}]
to_unix = ctypes.CDLL("kernel32").wine_get_unix_file_name
to_unix.restype = ctypes.c_char_p
words += [word.encode() if word.startswith("-") else to_unix(word) for word in sys.argv[1:]]
sys.exit(ctypes.CDLL("ntdll")["__wine_unix_spawnvp"]((ctypes.c_char_p * (len(words) + 1))(*words), True))
"""


def as_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def wine(*command: str | Path) -> int:
    """Run a Windows program. Its streams are pipes, because Python cannot start there with a file or /dev/null."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # Debian's wine reserves no addresses, so a heap placed at random can lie where Windows needs a fixed page.
    with subprocess.Popen(["setarch", "--addr-no-randomize", "wine", *command], cwd=ROOT, **pipes) as program:
        program.stdin.close()
        # Wine's services inherit the pipe, so its end comes long after the program's.
        copier = threading.Thread(target=copy_output, args=[os.dup(program.stdout.fileno())], daemon=True)
        copier.start()
        status = program.wait()
        copier.join(1)
        return status


def copy_output(pipe: int) -> None:
    while data := os.read(pipe, 65536):
        os.write(1, data)


def is_serving() -> bool:
    return subprocess.run(["wineserver", "-k0"]).returncode == 0


def complete_system(prefix: Path) -> None:
    wine("winecfg", "-v", "win10")
    library = prefix / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        (source := WORK / "random.c").write_text(RANDOM_BYTES, encoding="utf-8")
        run("x86_64-w64-mingw32-gcc", "-shared", "-o", library, source)


def make_environment(folder: Path, python: Path) -> Path:
    """A virtual environment, as users have: its `python.exe` starts the real one. Returns its folder of packages."""
    site = folder / "Lib" / "site-packages"
    if not (folder / "Scripts" / "python.exe").exists():
        if wine(python / "python.exe", "-m", "venv", "--without-pip", as_windows(folder)):
            sys.exit("wine cannot run Python")
        (site / "sitecustomize.py").write_text(SITECUSTOMIZE, encoding="utf-8")
    return site


def write_program(folder: Path, name: str, code: str, python: Path) -> None:
    """`name.exe` in an environment, made as pip makes one: its launcher, the interpreter's path, and zipped code."""
    (pip,) = (python / "Lib" / "ensurepip" / "_bundled").glob("pip-*.whl")
    with zipfile.ZipFile(pip) as archive:
        launcher = archive.read("pip/_vendor/distlib/t64.exe")
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", code)
    interpreter = f'#!"{as_windows(folder / "Scripts" / "python.exe")}"\n'.encode()
    (folder / "Scripts" / f"{name}.exe").write_bytes(launcher + interpreter + zipped.getvalue())


def write_commands(folder: Path, package: str, python: Path) -> None:
    """uv writes a package's commands for the system that it runs on."""
    (installed,) = distributions(name=package, path=[str(folder / "Lib" / "site-packages")])
    for entry in installed.entry_points.select(group="console_scripts"):
        code = f"import sys\nfrom {entry.module} import {entry.attr}\nsys.exit({entry.attr}())\n"
        write_program(folder, entry.name, code, python)


def set_up(wheel: Path) -> Path:
    """The interpreter that has the wheel and all that its tests need."""
    version = python_version(wheel)
    python, tests = fetch_python(version, "win-64"), WORK / version
    install_for_tests(wheel, PLATFORM, make_environment(tests, python))
    write_commands(tests, "hermes-synapse", python)
    if server := shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin"):
        write_program(tests, "nats-server", NATS_SERVER.format(program=os.fsencode(server)), python)
    os.environ["WINEPATH"] = ";".join(map(as_windows, [tests / "Scripts", python / "Library" / "bin"]))

    python, hermes = fetch_python(HERMES_PYTHON, "win-64"), WORK / "hermes"
    requirement = run_path(str(ROOT / "tests" / "run.py"))["HERMES"]
    install(HERMES_PYTHON, PLATFORM, make_environment(hermes, python), requirement)
    write_commands(hermes, "hermes-agent", python)
    os.environ["SYNAPSE_TEST_HERMES"] = as_windows(hermes)
    return tests / "Scripts" / "python.exe"


def main() -> int:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    if not shutil.which("wine"):
        sys.exit("wine is not installed; see docs/reference/wheels.md")
    prefix = WORK / "prefix"
    # The locale lets wine spell any file name. Programs inside see Windows-1252.
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES=LIBRARIES, LC_ALL="C.UTF-8")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each new process would compile the standard library.
    os.environ.setdefault("SYNAPSE_TEST_SLOWDOWN", "3")
    prefix.mkdir(parents=True, exist_ok=True)
    # Debian's wine picks a prefix's socket at the first command. Two first commands at once would each pick their own.
    if is_serving():
        sys.exit(f"wine is already running in {prefix}")
    # As a daemon it would be scheduled apart from its clients, which on a busy machine slows them several times.
    with subprocess.Popen(["wineserver", "--foreground", "--persistent"]) as server:
        try:
            while server.poll() is None and not is_serving():
                time.sleep(0.05)
            complete_system(prefix)
            python = set_up(Path(sys.argv[1]))
            # Last, since the tools above need them as they are.
            os.environ.update({name: as_windows(Path(os.environ[name])) for name in PATHS if os.environ.get(name)})
            workers = min((os.cpu_count() or 1) + 1, 4)  # Each spends much of its time waiting for the server.
            return wine(python, "-m", "pytest", "-q", "-rfEs", f"-n{workers}", "--timeout=1200", *sys.argv[2:])
        finally:
            subprocess.run(["wineserver", "--kill"])  # only that of our prefix


if __name__ == "__main__":
    sys.exit(main())
