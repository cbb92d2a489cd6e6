"""Runs the tests on an x86-64 Linux wheel, with conda-forge's CPython of the wheel's version.

Usage: python wheels/linux.py WHEEL [--lowest] [PYTEST ARGUMENTS]
With --lowest, each run-time dependency has the lowest version that pyproject.toml allows and that has a wheel.
"""

import subprocess
import sys
from pathlib import Path

import tomllib
from toolbox import ROOT, WORK, fetch_python, python_version, uv


def set_up(wheel: Path, lowest: bool) -> Path:
    version = python_version(wheel)
    python = WORK / version / ("lowest" if lowest else "tests") / "bin" / "python"
    if not python.exists():
        uv("venv", "--python", fetch_python(version) / "bin" / "python", python.parents[1])
    install = ["pip", "install", "--python", python]
    uv(*install, "--reinstall-package=hermes-synapse", f"{wheel.resolve()}[test]")
    if lowest:
        needed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
        uv(*install, "--upgrade", "--resolution=lowest-direct", "--only-binary=:all:", *needed)
    return python


def main() -> int:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    python = set_up(Path(sys.argv[1]), "--lowest" in sys.argv)
    arguments = [argument for argument in sys.argv[2:] if argument != "--lowest"]
    return subprocess.run([python, ROOT / "tests" / "run.py", "--installed", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main())
