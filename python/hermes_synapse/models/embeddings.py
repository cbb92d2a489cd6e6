"""Sentence embeddings from an ONNX model, computed on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hermes_synapse._base.extras import needs_extra
from hermes_synapse._base.files import user_path
from hermes_synapse.config import Config
from hermes_synapse.models.errors import ModelError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_FILE = "onnx/model.onnx"

# Sentence models are trained on short texts, so more would cost time and add little.
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS
_BATCH = 16


@dataclass(frozen=True)
class EmbedSettings:
    """The `embed` block."""

    enabled: bool = False
    model: str = DEFAULT_MODEL
    file: str = DEFAULT_FILE


class Embedder:
    """A mean-pooled sentence model. `model` is a folder or a name on the Hugging Face Hub, with a `tokenizer.json`
    and the ONNX `file`. Safe to share between threads."""

    def __init__(self, model: str = DEFAULT_MODEL, *, file: str = DEFAULT_FILE) -> None:
        with needs_extra("embed", "Search by meaning"):
            import onnxruntime
            import tokenizers

        self.name = f"{model}/{file}"
        """Vectors can be compared only if they were made under the same name."""
        graph, vocabulary = _locate(model, file), _locate(model, "tokenizer.json")
        options = onnxruntime.SessionOptions()
        # Spinning threads would take the processor from the host between calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer = _without_padding(tokenizers.Tokenizer.from_file(vocabulary))
        except Exception as error:  # Both libraries raise the bare class.
            raise ModelError(f"cannot load the embedding model {self.name}: {error}") from None
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.dimensions: int = self._pool([self._encode("")]).shape[1]

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A unit vector for each text, as the rows of an array."""
        import numpy as np

        ids = [self._encode(text) for text in texts]
        # Texts of like length share a batch, so that little of the work is padding.
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        vectors = np.empty((len(ids), self.dimensions), dtype=np.float32)
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            vectors[rows] = self._pool([ids[row] for row in rows])
        return vectors

    def _encode(self, text: str) -> list[int]:
        # The tokeniser refuses lone surrogates.
        ids: list[int] = self._tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode()).ids
        return ids if len(ids) <= _MAX_TOKENS else ids[: _MAX_TOKENS - 1] + ids[-1:]  # keeps the end-of-text token

    def _pool(self, batch: list[list[int]]) -> "NDArray[np.float32]":
        import numpy as np

        ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        try:
            states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        except Exception as error:
            raise ModelError(f"{self.name} does not run as a sentence model: {error!r}") from None
        sums = states if states.ndim == 2 else np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        unit: NDArray[np.float32] = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        return unit


def _without_padding(tokenizer: Any) -> Any:
    """Version 1 of `tokenizers` changed its interface, and Python 3.10 can have only the older one."""
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _locate(model: str, file: str) -> str:
    folder = user_path(model)
    if folder.is_dir():
        if not (folder / file).is_file():
            raise ModelError(f"the embedding model in {folder} has no {file}")
        return str(folder / file)

    with needs_extra("embed", "Search by meaning"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    try:
        # A copy that is already here is used as it is: no request at start-up, and no change under a stored index.
        cached = try_to_load_from_cache(model, file)
        return cached if isinstance(cached, str) else str(hf_hub_download(model, file))
    except Exception as error:  # The hub's errors have no common base.
        raise ModelError(
            f"cannot download {file} of {model} ({type(error).__name__}). "
            "Set embed.model to another model, or to a folder that holds one"
        ) from error


def configured_embedder(config: Config) -> Embedder | None:
    """The model of the `embed` block, or None unless it is enabled."""
    settings = config.section("embed", EmbedSettings)
    return Embedder(settings.model, file=settings.file) if settings.enabled else None
