import pytest

from tests.support.nats import Server


@pytest.fixture(scope="session")
def common_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("nats")) as server:
        yield server


@pytest.fixture
def url(common_server):
    return common_server.new_url()


@pytest.fixture
def server(tmp_path):
    """One that the test may kill."""
    with Server(tmp_path / "server") as server:
        yield server
