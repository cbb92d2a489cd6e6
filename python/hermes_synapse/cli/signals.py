"""How the commands that run tasks react to signals."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def draining() -> Iterator[None]:
    """SIGTERM drains. A second one, or the loss of the terminal, acts like Ctrl-C, which kills the commands."""
    from hermes_synapse.app.dispatching import Drain

    def drain(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        raise Drain

    before = {signal.SIGTERM: signal.signal(signal.SIGTERM, drain)}
    for name in ("SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
            before[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    except Drain:  # It came before the first task, or after the last.
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
