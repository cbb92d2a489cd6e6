import pytest

from hermes_synapse.memory.messages import MessageStore
from hermes_synapse.privacy import door
from hermes_synapse.storage import Database
from tests.support.stores import MESSAGES


@pytest.fixture
def db(tmp_path):
    with Database(tmp_path / "insights.db", MESSAGES) as opened:
        yield opened


@pytest.fixture
def store(db):
    return MessageStore(db, door())
