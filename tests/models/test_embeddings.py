import numpy as np
import pytest

from hermes_synapse.config import Config
from hermes_synapse.models.embeddings import Embedder, configured_embedder
from hermes_synapse.models.errors import ModelError
from tests.support.embedder import small_embedder
from tests.support.platforms import import_unportable


def test_texts_of_like_meaning_lie_close():
    puppy, dog, tax = small_embedder().embed(["We adopted a puppy", "I have a new dog", "The tax form is due"])
    assert puppy @ dog > puppy @ tax + 0.3


def test_a_vector_does_not_depend_on_the_rest_of_its_batch():
    texts = ["word " * (index * 7 % 40) + str(index) for index in range(20)]
    together = small_embedder().embed(texts)
    assert np.allclose(together, [small_embedder().embed([text])[0] for text in texts], atol=1e-4)


def test_any_text_gives_a_unit_vector():
    vectors = small_embedder().embed(["", "\0\ud800", "杭州" * 1_000_000])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert small_embedder().embed([]).shape == (0, vectors.shape[1])


def test_a_folder_without_a_model_is_named(tmp_path):
    import_unportable("onnxruntime")
    with pytest.raises(ModelError, match=r"has no onnx/model\.onnx"):
        Embedder(str(tmp_path))
    (tmp_path / "model.onnx").write_text("not a model")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(ModelError, match="cannot load"):
        Embedder(str(tmp_path), file="model.onnx")


def test_no_model_is_loaded_unless_it_is_enabled():
    assert configured_embedder(Config.load()) is None
