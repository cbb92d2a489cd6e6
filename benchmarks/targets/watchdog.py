"""How long a real `ssh -L` is out of service under a watchdog with the default settings."""

import os
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator

from benchmarks.measure import Row, at_most
from tests.support.tasks import eventually
from tests.support.tunnels import TunnelRig

ROUNDS = 5


def _outage(rig: TunnelRig, how: signal.Signals, delay: float) -> float:
    time.sleep(delay)
    old = rig.pids()[-1]
    start = time.perf_counter()
    os.kill(old, how)
    eventually(lambda: rig.pids()[-1] != old and rig.healthy())
    return time.perf_counter() - start


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home, TunnelRig(home) as rig:
        rig.start()
        eventually(rig.healthy)
        for what, how in (("killed", signal.SIGKILL), ("hung (stopped)", signal.SIGSTOP)):
            # The delays spread the faults over the interval between two probes.
            times = [_outage(rig, how, 0.5 + 0.5 * turn / ROUNDS) for turn in range(ROUNDS)]
            detail = f"median of {ROUNDS}; worst {max(times):.2f} s"
            yield at_most(f"tunnel {what}, until healthy again", statistics.median(times), 3, " s", detail)
