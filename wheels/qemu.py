"""Runs the tests on an aarch64 wheel under qemu-user. Usage: python wheels/qemu.py WHEEL [PYTEST ARGUMENTS]"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from runpy import run_path

from toolbox import ROOT, WORK, fetch_python, install, install_for_tests, python_version, run

PLATFORM = "aarch64-manylinux_2_28"
# By its full path, since some tests empty the PATH.
PROGRAM = shutil.which("qemu-aarch64") or "qemu-aarch64"
# The oldest processor that the wheel is for. qemu's default adds pointer authentication, which it emulates slowly.
QEMU = [PROGRAM, "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]
USES_NEON = """
from hermes_synapse._core.cpu import vector_path
if vector_path() != "neon":
    raise SystemExit(f"the wheel takes the {vector_path()} path, not NEON")
"""


def write_program(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)


def emulated_python(version: str) -> Path:
    """A script that stands for the aarch64 Python, which the kernel cannot start without binfmt_misc."""
    prefix = fetch_python(version, "linux-aarch64")
    library = prefix / "lib" / f"python{version}"
    unused = "/(idlelib|lib2to3|site-packages|test|tkinter)/"
    run(fetch_python(version) / "bin" / "python", "-m", "compileall", "-q", "-x", unused, library)
    script = prefix / "emulated" / f"python{version}"
    real = shlex.quote(str(prefix / "bin" / script.name))
    # With -0, Python takes the script for itself: it finds its virtual environment, and its children start qemu too.
    write_program(script, f'#!/bin/sh\nexec {shlex.join(QEMU)} -0 "$0" {real} "$@"\n')
    return script


def make_environment(version: str, name: str) -> Path:
    """A virtual environment of the aarch64 Python. Returns its folder of packages."""
    folder = WORK / version / name
    if not (folder / "bin" / "python").exists():
        run(emulated_python(version), "-m", "venv", "--without-pip", folder)
    return folder / "lib" / f"python{version}" / "site-packages"


def write_commands(site: Path) -> Path:
    """uv writes commands for the Python that runs here. Returns the environment's folder."""
    folder = site.parents[2]
    for command in site.glob("bin/hermes*"):
        write_program(folder / "bin" / command.name, f"#!{folder}/bin/python\n{command.read_text(encoding='utf-8')}")
    return folder


def set_up(wheel: Path) -> Path:
    """The interpreter that has the wheel and all that its tests need."""
    version = python_version(wheel)
    tests = run_path(str(ROOT / "tests" / "run.py"))
    install_for_tests(wheel, PLATFORM, site := make_environment(version, "qemu"))
    # Most tests only talk to Hermes, which is far quicker unemulated. Those of the plugin load the wheel into it.
    tests["install_hermes"]()
    if version in tests["HERMES_PYTHONS"]:
        install(version, PLATFORM, hermes := make_environment(version, "qemu-hermes"), tests["HERMES"])
        os.environ["SYNAPSE_TEST_PLUGIN_HERMES"] = str(write_commands(hermes))
    return write_commands(site) / "bin" / "python"


def main() -> int:
    if len(sys.argv) < 2 or not sys.argv[1].endswith("aarch64.whl"):
        sys.exit(__doc__)
    run(QEMU[0], "--version")
    python = set_up(Path(sys.argv[1]))
    run(python, "-c", USES_NEON)
    os.environ.setdefault("SYNAPSE_TEST_SLOWDOWN", "10")
    options = ["-q", "-rfEs", f"-n{min(os.cpu_count() or 1, 4)}", "--timeout=3000"]
    return subprocess.run([python, "-m", "pytest", *options, *sys.argv[2:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
