"""Builds wheels for Linux, macOS and Windows on one x86-64 Linux machine. See docs/reference/wheels.md."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "wheels"
VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
MINGW = "x86_64-w64-mingw32-gcc"


@dataclass(frozen=True)
class Target:
    """One platform, as each tool spells it."""

    system: str
    processor: str
    conda: str
    tag: str
    suffix: str  # of an extension module, with {} for the version's digits
    zig: str | None  # None: compiled by mingw-w64


TARGETS = {
    "windows-x86_64": Target("Windows", "AMD64", "win-64", "win_amd64", ".cp{}-win_amd64.pyd", None),
    "linux-x86_64": Target(
        "Linux", "x86_64", "linux-64", "linux_x86_64", ".cpython-{}-x86_64-linux-gnu.so", "x86_64-linux-gnu.2.17"
    ),
    "macos-arm64": Target(
        "Darwin", "arm64", "osx-arm64", "macosx_11_0_arm64", ".cpython-{}-darwin.so", "aarch64-macos.11.0"
    ),
    "linux-aarch64": Target(
        "Linux",
        "aarch64",
        "linux-aarch64",
        "linux_aarch64",
        ".cpython-{}-aarch64-linux-gnu.so",
        "aarch64-linux-gnu.2.17",
    ),
    "macos-x86_64": Target(
        "Darwin", "x86_64", "osx-64", "macosx_10_13_x86_64", ".cpython-{}-darwin.so", "x86_64-macos.10.13"
    ),
}


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, check=True, env=env)


def fetch_python(version: str, platform: str) -> Path:
    """The folder of conda-forge's CPython for a platform, downloaded on first use."""
    prefix = WORK / version / platform
    complete = prefix / ".complete"
    if not complete.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        # Naming the ABI keeps the solver from choosing a free-threaded build.
        packages = [f"python={version}", f"python_abi={version}=*_cp{version.replace('.', '')}", "pip"]
        source = ["--override-channels", "--channel", "conda-forge", "--platform", platform]
        run("micromamba", "create", "--quiet", "--yes", "--no-pyc", "--prefix", prefix, *source, *packages)
        complete.touch()
    return prefix


def install_tools(version: str) -> Path:
    """The folder of programs that run here. Its Python has the wheels' version, which gives them their tag."""
    tools = fetch_python(version, "linux-64") / "bin"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = [*project["build-system"]["requires"], "--requirement", ROOT / "wheels" / "requirements.txt"]
    run(tools / "python", "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-script-location", *wanted)
    return tools


def zig_program(path: Path, zig: Path, *arguments: str) -> Path:
    """CMake wants each tool to be one file, and zig has them as subcommands."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join([str(zig), *arguments])} "$@"\n', encoding="utf-8")
    path.chmod(0o755)
    return path


def cmake_settings(target: Target, version: str, tools: Path, scratch: Path) -> dict[str, str | Path]:
    python = fetch_python(version, target.conda)
    digits = version.replace(".", "")
    settings: dict[str, str | Path] = {
        "CMAKE_SYSTEM_NAME": target.system,
        "CMAKE_SYSTEM_PROCESSOR": target.processor,
        "SYNAPSE_TARGET_SUFFIX": target.suffix.format(digits),
    }
    if target.zig is None:
        return settings | {
            "CMAKE_C_COMPILER": MINGW,
            "SYNAPSE_TARGET_INCLUDE": python / "include",
            "SYNAPSE_TARGET_LIBRARY": python / "libs" / f"python{digits}.lib",
        }
    zig = tools.parent / "lib" / f"python{version}" / "site-packages" / "ziglang" / "zig"
    return settings | {
        "CMAKE_C_COMPILER": zig_program(scratch / "cc", zig, "cc", "-target", target.zig, "-g0"),
        "CMAKE_AR": zig_program(scratch / "ar", zig, "ar"),
        "CMAKE_RANLIB": zig_program(scratch / "ranlib", zig, "ranlib"),
        "CMAKE_LINK_DEPENDS_USE_LINKER": "OFF",
        "SYNAPSE_TARGET_INCLUDE": python / "include" / f"python{version}",
    }


def build(target: Target, version: str, tools: Path, output: Path) -> None:
    env = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "ZIG_GLOBAL_CACHE_DIR": str(WORK / "zig")}
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        scratch = Path(folder)
        settings = cmake_settings(target, version, tools, scratch)
        options = [f"-Ccmake.define.{name}={value}" for name, value in settings.items()]
        # The linker strips instead: stripping afterwards would break the signature that macOS on arm64 demands.
        options.append("-Cinstall.strip=false")
        pip_wheel = [tools / "python", "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
        run(*pip_wheel, "--wheel-dir", scratch, *options, ROOT, env=env | {"_PYTHON_HOST_PLATFORM": target.tag})
        (wheel,) = scratch.glob("*.whl")
        if target.system == "Linux":
            run(tools / "auditwheel", "repair", "--wheel-dir", output, wheel, env=env)
        else:
            shutil.move(wheel, output / wheel.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", choices=VERSIONS, required=True, help="the CPython that the wheels are for")
    parser.add_argument("--target", choices=TARGETS, action="append", help="may be repeated (default: all)")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="where the wheels go (default: dist/)")
    arguments = parser.parse_args()
    targets = [TARGETS[name] for name in arguments.target or TARGETS]

    if not shutil.which("micromamba"):
        parser.error("micromamba is not on the PATH; it fetches each platform's Python")
    if any(target.zig is None for target in targets) and not shutil.which(MINGW):
        parser.error(f"{MINGW} is not on the PATH; install mingw-w64, or choose other targets with --target")

    arguments.output.mkdir(parents=True, exist_ok=True)
    try:
        tools = install_tools(arguments.python)
        for target in targets:
            build(target, arguments.python, tools, arguments.output)
    except subprocess.CalledProcessError as error:
        sys.exit(f"failed with status {error.returncode}: {shlex.join(map(str, error.cmd))}")


if __name__ == "__main__":
    main()
