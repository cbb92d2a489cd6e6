import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse.router import Router


@pytest.fixture
def failures():
    """The exceptions that the router has reported. A test that expects some takes them out."""
    reported = []
    yield reported
    assert not reported


@pytest.fixture
def router(failures):
    with Router(on_error=lambda error, message, subscription: failures.append(error)) as router:
        yield router


@pytest.fixture
def background(router):
    """Starts a call on another thread, gives it a moment to reach its wait, and returns its future."""

    def start(function, *arguments, **options):
        future = pool.submit(function, *arguments, **options)
        time.sleep(0.02)
        return future

    with ThreadPoolExecutor(16) as pool:
        yield start
        router.close()
