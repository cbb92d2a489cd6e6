"""What the scripts in this folder share: each platform's CPython, and the tools, all kept under `build/wheels/`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = (ROOT / "build" / "wheels").resolve()
TOOLS = WORK / "tools" / "bin"

# These Pythons come without bytecode, and would compile their standard library again in every process of every test.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    """Run a command, and end this script if it fails."""
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        sys.exit(f"{words[0]} is not installed; see docs/reference/wheels.md")
    if status := subprocess.run(words, env=env).returncode:
        sys.exit(f"failed with status {status}: {shlex.join(words)}")


def python_version(wheel: Path) -> str:
    """The CPython that a wheel is for, such as `3.11`."""
    if not (found := re.search(r"-cp3(\d+)-cp3\1-[^-]+\.whl$", wheel.name)):
        sys.exit(f"{wheel} is not named like a wheel for one version of CPython")
    return f"3.{found[1]}"


def fetch_python(version: str, platform: str = "linux-64") -> Path:
    """The folder of conda-forge's CPython for a platform, downloaded on first use."""
    prefix = WORK / version / platform
    complete = prefix / ".complete"
    if not complete.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        # Naming the ABI keeps the solver from choosing a free-threaded build.
        packages = [f"python={version}", f"python_abi={version}=*_cp{version.replace('.', '')}"]
        source = ["--override-channels", "--channel", "conda-forge", "--platform", platform]
        # Recent builds ask for a version of macOS, which the solver cannot find out here.
        env = os.environ | {"CONDA_OVERRIDE_OSX": "15.0"}
        run("micromamba", "create", "--quiet", "--yes", "--no-pyc", "--prefix", prefix, *source, *packages, env=env)
        complete.touch()
    return prefix


def uv(*arguments: str | Path) -> None:
    """Run uv, which unlike pip reads environment markers for the platform that it installs for."""
    if not (TOOLS / "uv").exists():
        venv.create(TOOLS.parent, with_pip=True, symlinks=True)
        run(TOOLS / "pip", "install", "--quiet", "uv")
    run(TOOLS / "uv", "--quiet", *arguments)


def install(version: str, platform: str, site: Path, *requirements: str) -> None:
    """Put packages into the folder `site`, for a version of CPython and a platform as uv spells it."""
    # Bytecode is the same on every platform, and an emulator would take many times as long to compile it.
    compiler = ["--compile-bytecode", "--python", fetch_python(version) / "bin" / "python"]
    uv("pip", "install", *compiler, "--python-platform", platform, "--target", site, *requirements)


def install_for_tests(wheel: Path, platform: str, site: Path) -> None:
    """Put a wheel and its `test` extra into the folder `site`."""
    install(python_version(wheel), platform, site, "--reinstall-package=hermes-synapse", f"{wheel.resolve()}[test]")
