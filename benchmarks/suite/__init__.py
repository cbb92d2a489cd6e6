"""The asv suite: time and peak memory of each part, tracked from commit to commit.

Peak memory is that of the whole process, so what is large is prepared in `setup_cache`, which has a process of its own.
"""

import os
from pathlib import Path

if os.environ.get("ASV"):  # The user's own settings would change the figures.
    os.environ["HERMES_HOME"] = str(Path(__file__).with_name("no-such-home"))


class Benchmark:
    """Two rounds of a few samples each: enough to flag a fifth more time, in a run that people will wait for."""

    rounds = 2
    repeat = (3, 5, 1.5)
    warmup_time = 0.02
    timeout = 600
