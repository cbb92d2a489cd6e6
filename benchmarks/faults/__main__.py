"""Kills workers, the submitter and the broker at random, then checks that no task is lost and none has two results."""

import argparse
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.faults.run import QUEUES, run


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("queue", choices=QUEUES)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes the order of the faults")
    arguments = parser.parse_args()
    if arguments.tasks < 1:
        parser.error("--tasks must be at least 1")
    print(f"{arguments.queue}: {arguments.tasks:,} tasks, seed {arguments.seed}", flush=True)
    os.environ["HERMES_HOME"] = folder = tempfile.mkdtemp(prefix="synapse-faults-")
    print(f"logs and data are in {folder}, and stay there if the run fails", flush=True)
    report = run(arguments.queue, arguments.tasks, arguments.seed, Path(folder))
    print(report)
    if not report.problems:
        shutil.rmtree(folder)
    return int(bool(report.problems))


if __name__ == "__main__":
    sys.exit(main())
