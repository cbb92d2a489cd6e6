import pytest

from hermes_synapse.memory import Memory


@pytest.fixture
def memory():
    with Memory(None) as opened:
        yield opened
