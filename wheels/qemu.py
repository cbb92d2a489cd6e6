"""Runs the tests on an aarch64 wheel under qemu-user. Usage: python wheels/qemu.py WHEEL [PYTEST ARGUMENTS]"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from toolbox import ROOT, WORK, fetch_python, install_for_tests, python_version, run

# The oldest processor that the wheel is for. qemu's default adds pointer authentication, which it emulates slowly.
QEMU = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]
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
    script = prefix / "emulated" / f"python{version}"
    real = shlex.quote(str(prefix / "bin" / script.name))
    # With -0, Python takes the script for itself: it finds its virtual environment, and its children start qemu too.
    write_program(script, f'#!/bin/sh\nexec {shlex.join(QEMU)} -0 "$0" {real} "$@"\n')
    return script


def install(wheel: Path) -> Path:
    """The Python of a virtual environment with the wheel and what its tests need."""
    version = python_version(wheel)
    folder = WORK / version / "qemu"
    python, site = folder / "bin" / "python", folder / "lib" / f"python{version}" / "site-packages"
    run(emulated_python(version), "-m", "venv", "--without-pip", folder)
    install_for_tests(wheel, "aarch64-manylinux_2_28", site)
    # The installer names its own Python in the command's first line.
    command = (site / "bin" / "hermes-synapse").read_text(encoding="utf-8")
    write_program(folder / "bin" / "hermes-synapse", f"#!{python}\n{command}")
    return python


def main() -> int:
    if len(sys.argv) < 2 or not sys.argv[1].endswith("aarch64.whl"):
        sys.exit(__doc__)
    run(QEMU[0], "--version")
    python = install(Path(sys.argv[1]))
    run(python, "-c", USES_NEON)
    options = ["-q", "-rfEs", f"-n{min(os.cpu_count() or 1, 4)}", "--timeout=3000"]
    return subprocess.run([python, "-m", "pytest", *options, *sys.argv[2:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
