import pytest

from tests.support.hermes import StateDb


@pytest.fixture
def db(hermes_home):
    return StateDb(hermes_home)
