"""A real sentence model that is small enough for tests. It is downloaded once."""

from functools import cache

from hermes_synapse.models.embeddings import Embedder
from tests.support.platforms import import_unportable

SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"


@cache
def small_embedder():
    import_unportable("onnxruntime")
    return Embedder(SMALL_MODEL)
