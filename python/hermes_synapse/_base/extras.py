"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from hermes_synapse.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{feature} needs the "{extra}" extra ({error.name} is missing): pip install "hermes-synapse[{extra}]"'
        ) from error
