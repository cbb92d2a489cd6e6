"""Sets up all that the tests need under `build/`, then runs them.

Usage: python tests/run.py [--installed] [--set-up] [PYTEST ARGUMENTS]
With --installed, the tests run on the package that this Python already has. With --set-up, no test runs.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
SOURCES = ("pyproject.toml", "CMakeLists.txt", "README.md", "LICENSE", "csrc/**/*.*", "python/**/*.*")
HERMES = "hermes-agent==0.19.0"
HERMES_PYTHONS = ("3.11", "3.12", "3.13")


def environment(name, base):
    """The interpreter of a virtual environment, which the command `base` makes on first use."""
    python = BUILD / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([*base, "-m", "venv", BUILD / name], check=True)
    return python


def pip(python, *arguments):
    print("pip", *arguments, flush=True)
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], cwd=ROOT, check=True)


def state_of_sources():
    paths = sorted(path for pattern in SOURCES for path in ROOT.glob(pattern) if path.suffix != ".pyc")
    return json.dumps({str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in paths})


def installed_in(python):
    return subprocess.run([python, "-m", "pip", "freeze"], capture_output=True, text=True, check=True).stdout


def install_package():
    """Build a wheel into build/dist, where .ci/install finds it too, and install it, unless nothing has changed."""
    python, dist = environment("venv", [sys.executable]), BUILD / "dist"
    sources, built_from = state_of_sources(), dist / "sources.json"
    if built_from.exists() and built_from.read_text() == sources and dist.as_uri() in installed_in(python):
        return python
    shutil.rmtree(dist, ignore_errors=True)
    pip(python, "wheel", "--no-deps", "--wheel-dir", dist, ".")
    (wheel,) = dist.glob("*.whl")
    pip(python, "install", "--no-deps", "--force-reinstall", wheel)
    pip(python, "install", f"{wheel}[test]")
    built_from.write_text(sources)
    return python


def version_of(python):
    """Such as `3.11`, or empty if the command fails."""
    code = "import sys; print(*sys.version_info[:2], sep='.')"
    return subprocess.run([*python, "-c", code], capture_output=True, text=True).stdout.strip()


def python_for_hermes():
    """The command of a Python that Hermes Agent supports, which need not be the one under test."""
    commands = [[sys.executable], ["python3"]]
    commands += [["py", f"-{version}"] if os.name == "nt" else [f"python{version}"] for version in HERMES_PYTHONS]
    return next((each for each in commands if shutil.which(each[0]) and version_of(each) in HERMES_PYTHONS), None)


def install_hermes():
    if base := python_for_hermes():
        python = environment("hermes", base)
        # The plugin runs inside Hermes, so a Python that Hermes supports is tested with a Hermes of its own version.
        if base == [sys.executable] and version_of([python]) != (version := version_of(base)):
            python = environment(f"hermes-{version}", base)
            os.environ["SYNAPSE_TEST_HERMES"] = str(python.parents[1])
        pip(python, "install", HERMES)
    else:
        print(f"Hermes Agent is left out: it needs one of Python {', '.join(HERMES_PYTHONS)} on the PATH", flush=True)


def main():
    arguments = [argument for argument in sys.argv[1:] if argument != "--installed"]
    with ThreadPoolExecutor() as beside:
        hermes = beside.submit(install_hermes)
        python = sys.executable if "--installed" in sys.argv else install_package()
        hermes.result()
    if "--set-up" in arguments:
        return 0
    # build/bin is for programs that the system has no package of.
    os.environ["PATH"] += f"{os.pathsep}{BUILD / 'bin'}"
    # More workers than this would only make the tests that start servers and processes compete.
    workers = min(os.cpu_count() or 1, 4)
    return subprocess.run([python, "-m", "pytest", "-q", "-rfEs", f"-n{workers}", *arguments], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
