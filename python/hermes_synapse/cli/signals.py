"""How the commands that run tasks react to signals."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hermes_synapse.app.draining import Stopper

# On Windows, SIGTERM cannot be caught when it comes from another process. Ctrl-Break can.
if sys.platform == "win32":
    STOP = signal.SIGBREAK
else:
    STOP = signal.SIGTERM


@contextmanager
def draining() -> Iterator["Stopper"]:
    """`STOP` drains. A second one, or the loss of the terminal, acts like Ctrl-C, which kills the commands."""
    from hermes_synapse.app.draining import Drain, Stopper

    stopper = Stopper()

    def drain(_number: int, _frame: object) -> None:
        signal.signal(STOP, signal.default_int_handler)
        stopper.ask()

    before = {STOP: signal.signal(STOP, drain)}
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup has it ignored
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        yield stopper
    except Drain:  # It came before the first task, or after the last.
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
