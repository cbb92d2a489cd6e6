"""Builds wheels for Linux, macOS and Windows on one x86-64 Linux machine. See docs/reference/wheels.md."""

import argparse
import os
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tomllib
from toolbox import ROOT, TOOLS, WORK, fetch_python, run, uv

GENERATED = WORK / "generated"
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


def install_tools(python: Path, *more: str | Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    uv("pip", "install", "--python", python, *project["build-system"]["requires"], *more)


def generate() -> None:
    """Run Cython and the filter's rule compiler, once for all targets and versions."""
    python = TOOLS / "python"
    install_tools(python, "--requirement", ROOT / "wheels" / "requirements.txt")
    run("cmake", "-S", ROOT, "-B", GENERATED, "-G", "Ninja", "--log-level=WARNING", f"-DPython_EXECUTABLE={python}")
    run("cmake", "--build", GENERATED, "--target", "generate", "--", "--quiet")


def zig_program(path: Path, *arguments: str) -> Path:
    """CMake wants each tool to be one file, and zig has them as subcommands."""
    (zig,) = TOOLS.parent.glob("lib/python*/site-packages/ziglang/zig")
    path.write_text(f'#!/bin/sh\nexec {shlex.join([str(zig), *arguments])} "$@"\n', encoding="utf-8")
    path.chmod(0o755)
    return path


def cmake_settings(target: Target, version: str, folder: Path) -> dict[str, str | Path]:
    python = fetch_python(version, target.conda)
    digits = version.replace(".", "")
    settings: dict[str, str | Path] = {
        "CMAKE_SYSTEM_NAME": target.system,
        "CMAKE_SYSTEM_PROCESSOR": target.processor,
        "SYNAPSE_GENERATED": GENERATED,
        "SYNAPSE_TARGET_SUFFIX": target.suffix.format(digits),
    }
    if target.zig is None:
        return settings | {
            "CMAKE_C_COMPILER": MINGW,
            "SYNAPSE_TARGET_INCLUDE": python / "include",
            "SYNAPSE_TARGET_LIBRARY": python / "libs" / f"python{digits}.lib",
        }
    return settings | {
        "CMAKE_C_COMPILER": zig_program(folder / "cc", "cc", "-target", target.zig, "-g0"),
        "CMAKE_AR": zig_program(folder / "ar", "ar"),
        "CMAKE_RANLIB": zig_program(folder / "ranlib", "ranlib"),
        "CMAKE_LINK_DEPENDS_USE_LINKER": "OFF",
        "SYNAPSE_TARGET_INCLUDE": python / "include" / f"python{version}",
    }


def build(target: Target, version: str, python: Path, output: Path) -> None:
    """`python` runs here and has the wheel's version, which gives the wheel its tag."""
    folder = WORK / version / f"{target.conda}-build"
    folder.mkdir(exist_ok=True)
    settings = {f"cmake.define.{name}": value for name, value in cmake_settings(target, version, folder).items()}
    # The linker strips instead: stripping afterwards would break the signature that macOS on arm64 demands.
    settings |= {"install.strip": "false", "build-dir": folder / "cmake"}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        frontend = [python, "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", "--outdir", scratch]
        options = [f"-C{name}={value}" for name, value in settings.items()]
        run(*frontend, *options, ROOT, env=os.environ | {"_PYTHON_HOST_PLATFORM": target.tag})
        (wheel,) = Path(scratch).glob("*.whl")
        if target.system == "Linux":
            run("auditwheel", "repair", "--wheel-dir", output, wheel)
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
    os.environ["PATH"] = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    os.environ["ZIG_GLOBAL_CACHE_DIR"] = str(WORK / "zig")
    generate()
    python = fetch_python(arguments.python) / "bin" / "python"
    install_tools(python, "build")
    for target in targets:
        build(target, arguments.python, python, arguments.output)


if __name__ == "__main__":
    main()
