"""The one part of the delivery path that is quicker as bytecode.

A Python function that bytecode calls runs inside the same interpreter loop. A call from C starts a loop of its own,
which on recent Pythons takes half as long again.
"""

from collections.abc import Callable, Iterable
from types import CoroutineType
from typing import TypeVar

T = TypeVar("T")


def call_each(handlers: Iterable[Callable[[T], object]], message: T) -> object:
    """Stops at a handler that returns a coroutine, and returns that."""
    for handler in handlers:
        result = handler(message)
        if result is not None and type(result) is CoroutineType:
            return result
    return None
