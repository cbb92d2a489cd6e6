"""Search by meaning: a vector for each message, and how like a query each one is."""

import logging
import re
import sqlite3
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hermes_synapse.memory.messages.schema import last_row
from hermes_synapse.models.errors import ModelError
from hermes_synapse.privacy import Redactor
from hermes_synapse.storage import Database

if TYPE_CHECKING:
    from hermes_synapse.models.embeddings import Embedder

_log = logging.getLogger(__name__)

_EMBEDDED_AT_ONCE = 256
_EMBEDDED_CHARACTERS = 4096
_COMPARED_AT_ONCE = 1024
_UNRELATED = 0.1
"""Sentence models give up to this cosine to texts with nothing in common."""
_CLOSE = 0.4
"""The best of a poor lot is not stretched beyond what this cosine would earn."""

_Block = tuple[NDArray[np.int64], NDArray[np.int8], NDArray[np.float32]]
"""Rising rows, their vectors, and the lengths of those."""


class Likeness:
    """The cosines between one query and the messages, by row."""

    def __init__(self, cosines: NDArray[np.float32]) -> None:
        self._cosines = cosines

    def among(self, visible: NDArray[np.bool_] | None) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The `visible` rows (None: all) that have any likeness, and their relevance from 0 to 1."""
        rows = np.flatnonzero(self._cosines > _UNRELATED)
        if visible is not None:
            rows = rows[visible[rows]]
        return rows, _rescaled(self._cosines[rows])

    def relevance(self, rows: Sequence[int]) -> dict[int, float]:
        """For positions in `rows`, a relevance from 0 to 1."""
        return dict(enumerate(_rescaled(self._cosines[list(rows)]).tolist()))


class Vectors:
    """Keeps `message_vectors` up to date, and a copy of it in memory. A byte to a dimension is precise enough."""

    def __init__(self, db: Database, redactor: Redactor, embedder: "Embedder") -> None:
        self._db = db
        self._redactor = redactor
        self._embedder = embedder
        self._loading = threading.Lock()
        self._blocks: list[_Block] = []

    def catch_up(self) -> None:
        """Embed the messages that have no vector yet. The model runs outside any transaction, as it is slow."""
        if self._db.in_transaction:
            return
        self._require_model()
        while waiting := self._waiting():
            vectors = self._embed([text for _, text in waiting])
            if vectors is None:
                return
            largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
            packed = np.rint(vectors * (127 / largest)).astype(np.int8)
            with self._db.write() as connection:
                self._require_model()
                # Meanwhile a message may have been erased, or embedded by another process.
                connection.executemany(
                    "INSERT OR IGNORE INTO message_vectors SELECT row, ? FROM messages WHERE row = ?",
                    [(vector.tobytes(), row) for vector, (row, _) in zip(packed, waiting, strict=True)],
                )

    def likeness(self, connection: sqlite3.Connection, query: str, speakers: Sequence[str]) -> Likeness | None:
        """None if the model cannot say."""
        query = _without_names(self._redactor.redact(query)[:_EMBEDDED_CHARACTERS], speakers)
        if not any(map(str.isalnum, query)) or self._db.index_version("message_vectors") != self._embedder.name:
            return None
        if (vectors := self._embed([query])) is None:
            return None
        size = last_row(connection) + 1
        cosines = np.zeros(size, np.float32)
        for rows, block, lengths in self._load(connection):
            known = rows < size  # Another thread may have loaded a later state.
            cosines[rows[known]] = (block.astype(np.float32) @ vectors[0] / lengths)[known]
        return Likeness(cosines)

    def _require_model(self) -> None:
        self._db.require_index("message_vectors", self._embedder.name, _forget_vectors)

    def _waiting(self) -> list[tuple[int, str]]:
        with self._db.read() as connection:
            return connection.execute(
                f"""SELECT row, substr(text, 1, {_EMBEDDED_CHARACTERS}) FROM messages
                WHERE row > (SELECT coalesce(max(row), 0) FROM message_vectors)
                ORDER BY row LIMIT {_EMBEDDED_AT_ONCE}"""
            ).fetchall()

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        try:
            return self._embedder.embed(texts)
        except ModelError as error:
            _log.warning("Searching by words alone for now: %s", error)
            return None

    def _load(self, connection: sqlite3.Connection) -> list[_Block]:
        with self._loading:
            full = [block for block in self._blocks if len(block[0]) == _COMPARED_AT_ONCE]
            after = int(full[-1][0][-1]) if full else 0
            stored = connection.execute("SELECT row, vector FROM message_vectors WHERE row > ? ORDER BY row", (after,))
            while found := stored.fetchmany(_COMPARED_AT_ONCE):
                rows, vectors = zip(*found, strict=True)
                block = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
                full.append((np.array(rows), block, np.maximum(np.linalg.norm(block.astype(np.float32), axis=1), 1)))
            self._blocks = full
            return full


def _forget_vectors(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM message_vectors")


def _without_names(query: str, speakers: Sequence[str]) -> str:
    """People seldom say their own names, so a name would draw the search to those who address them."""
    for word in {word for speaker in speakers for word in speaker.split()}:
        query = re.sub(rf"(?<![a-z]){re.escape(word)}(['’]s)?(?![a-z])", " ", query, flags=re.IGNORECASE)
    return " ".join(query.split())


def _rescaled(cosines: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where(cosines > _UNRELATED, cosines / cosines.max(initial=_CLOSE), np.float32(0))
