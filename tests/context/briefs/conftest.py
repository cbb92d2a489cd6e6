import pytest

from tests.support.hermes import StateDb


@pytest.fixture
def db(hermes_home):
    return StateDb(hermes_home)


@pytest.fixture
def busy(db):
    """Adds enough later small talk that no earlier turn is in a brief merely for being recent."""
    return lambda: db.chat("later", *(f"Small talk number {n} about nothing in particular." for n in range(300)))
