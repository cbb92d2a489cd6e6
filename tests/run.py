"""Sets up all that the tests need under `build/`, then runs them. Arguments are passed on to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HERMES = "hermes-agent==0.19.0"
HERMES_PYTHONS = ((3, 11), (3, 12), (3, 13))


def environment(name, requirement):
    folder = ROOT / "build" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing {requirement} in {folder}", flush=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", requirement], cwd=ROOT, check=True)
    return python


def main():
    python = environment("venv", ".[test]")
    if sys.version_info[:2] in HERMES_PYTHONS:
        environment("hermes", HERMES)
    # More workers than this would only make the tests that start servers and processes compete.
    workers = min(os.cpu_count() or 1, 4)
    return subprocess.run([python, "-m", "pytest", "-q", "-rs", f"-n{workers}", *sys.argv[1:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
