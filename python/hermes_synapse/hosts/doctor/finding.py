"""One line of the doctor's report."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hermes_synapse.errors import SynapseError


class Finding(NamedTuple):
    name: str
    status: Literal["ok", "off", "problem"]
    """`off` is something optional that is not in use."""
    detail: str
    fix: str | None = None
    """What mends the problem, or switches the thing on."""


def attempt(name: str, check: Iterator[Finding], fix: str) -> Iterator[Finding]:
    """The findings of `check`. An error in it is one more, and does not stop the other checks."""
    try:
        yield from check
    except (SynapseError, OSError) as error:
        yield Finding(name, "problem", str(error), fix)
