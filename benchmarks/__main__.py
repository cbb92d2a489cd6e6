"""Prints the speed targets, each measured against its rivals in this run: python -m benchmarks [PART...]"""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module

from benchmarks import targets
from benchmarks.measure import table
from hermes_synapse._core.cpu import vector_path


def main() -> int:
    parts = [module.name for module in pkgutil.iter_modules(targets.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; default: all but *_long")
    chosen = parser.parse_args().parts or [part for part in parts if not part.endswith("_long")]
    if unknown := set(chosen) - set(parts):
        parser.error(f"no part {min(unknown)!r}; there are {', '.join(parts)}")

    print(f"CPython {platform.python_version()}, {platform.machine()} ({vector_path()}), {os.cpu_count()} cores")
    missed = False
    with tempfile.TemporaryDirectory() as home:
        os.environ["HERMES_HOME"] = home  # The user's own settings would change the figures.
        for part in chosen:
            rows = list(import_module(f"{targets.__name__}.{part}").rows())
            print(f"\n### {part}\n\n{table(rows)}", flush=True)
            missed |= any(row.met is False for row in rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
