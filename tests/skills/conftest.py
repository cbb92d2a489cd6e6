import pytest

from hermes_synapse import Skills


@pytest.fixture
def skills():
    with Skills(None) as opened:
        yield opened


@pytest.fixture
def secret():
    return "ghp_" + "a1B2c3" * 6
