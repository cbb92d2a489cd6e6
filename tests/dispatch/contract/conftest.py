"""Every test in this folder runs against every queue.

A queue joins by adding a file to `queues/` with `SHARED` (whether other processes can open it) and a context manager
`service(folder)`, entered once, which yields a function that returns the URL of a new, empty queue.
"""

from importlib import import_module
from pathlib import Path

import pytest

from hermes_synapse import Dispatcher

QUEUES = {
    file.stem: import_module(f"tests.dispatch.contract.queues.{file.stem}")
    for file in sorted(Path(__file__).with_name("queues").glob("*.py"))
}


def pytest_generate_tests(metafunc):
    if "new_url" in metafunc.fixturenames:
        names = [name for name, queue in QUEUES.items() if queue.SHARED or "shared_url" not in metafunc.fixturenames]
        metafunc.parametrize("new_url", names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def new_url(request, tmp_path_factory):
    with QUEUES[request.param].service(tmp_path_factory.mktemp(request.param)) as factory:
        yield factory


@pytest.fixture
def url(new_url):
    return new_url()


@pytest.fixture
def shared_url(url):
    """`url`, for a test that needs a queue that several Dispatchers can open."""
    return url


@pytest.fixture
def connect(url):
    """Opens a Dispatcher on the test's queue, and closes it afterwards."""
    opened = []

    def connect(**options):
        opened.append(Dispatcher(url, **options))
        return opened[-1]

    yield connect
    for dispatcher in opened:
        dispatcher.close(0)


@pytest.fixture
def d(connect):
    return connect()


@pytest.fixture
def patient_retries(monkeypatch):
    """A retry waits for another agent for under a second, which a slow machine may need to offer one."""
    monkeypatch.setattr("hermes_synapse.dispatch.team._PATIENCE", 100)
