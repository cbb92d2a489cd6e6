import secrets

import numpy as np
import pytest

from hermes_synapse.memory.messages import MessageStore, Scope
from hermes_synapse.models.errors import ModelError
from hermes_synapse.privacy import door

OWNER = Scope(["local"])


class Topics:
    """A model with a dimension for each group of words, which notes what it is shown."""

    def __init__(self, *groups):
        self.name = repr(groups)
        self.groups = [set(group.split()) for group in groups]
        self.seen = []
        self.broken = False

    def embed(self, texts):
        if self.broken:
            raise ModelError("the model is broken")
        self.seen += texts
        marks = np.array([[bool(group & set(text.split())) for group in self.groups] for text in texts], np.float32)
        return marks / np.maximum(np.linalg.norm(marks, axis=1, keepdims=True), 1)


@pytest.fixture
def model():
    return Topics("dog puppy", "car sedan")


@pytest.fixture
def store(db, model):
    return MessageStore(db, door(), model)


def say(store, *texts, **options):
    return store.add([{"text": text, "session": text} for text in texts], **options)


def found(store, query):
    return [hit.text for hit in store.search(query, OWNER)]


@pytest.mark.parametrize("others", [0, 2500])
def test_a_message_is_found_by_meaning_within_the_scope(store, others):
    say(store, *(f"note {number}" for number in range(others)), "our puppy", "our sedan")
    say(store, "their puppy", peer="telegram:2")
    assert found(store, "dog") == ["our puppy"]
    say(store, "my dog")
    assert found(store, "dog") == ["my dog", "our puppy"]


def test_each_message_is_embedded_once(db, store, model):
    say(store, "our puppy")
    assert found(MessageStore(db, door(), model), "dog") == ["our puppy"]
    assert model.seen == ["our puppy", "dog"]


def test_messages_that_came_without_the_model_catch_up(db, store, model):
    say(MessageStore(db, door()), "our puppy")
    with db.write():
        say(store, "our sedan")
        assert model.seen == []
    assert (found(store, "dog"), found(store, "car")) == (["our puppy"], ["our sedan"])


def test_another_model_replaces_the_vectors(db, store):
    say(store, "our puppy")
    assert found(MessageStore(db, door(), Topics("cat", "car", "pet puppy")), "pet") == ["our puppy"]
    assert found(store, "dog") == ["our puppy"]


def test_a_failing_model_leaves_search_by_words(store, model, caplog):
    model.broken = True
    say(store, "our puppy")
    assert (found(store, "puppy"), found(store, "dog")) == (["our puppy"], [])
    assert "the model is broken" in caplog.text
    model.broken = False
    assert found(store, "dog") == ["our puppy"]


def test_an_erased_message_loses_its_vector(db, store):
    rows = say(store, "our puppy", *(f"note {number}" for number in range(1100)))
    assert found(store, "dog") == ["our puppy"]
    store.erase(rows[:1])
    assert found(store, "dog") == []
    with db.read() as connection:
        assert connection.execute("SELECT min(row) FROM message_vectors").fetchone() == (2,)


def test_the_model_sees_neither_secrets_nor_the_speakers_name_in_a_query(store, model):
    token = f"ghp_{secrets.token_hex(18)}"
    store.add([{"text": f"key {token}", "speaker": "Ana"}])
    found(store, f"Where is Ana's banana {token}")
    assert [text.split(" [REDACTED")[0] for text in model.seen] == ["key", "Where is banana"]
