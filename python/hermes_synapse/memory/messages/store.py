"""The messages in one database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.errors import InputError
from hermes_synapse.memory.messages import index, tombstones, writing
from hermes_synapse.memory.messages.incoming import Reader
from hermes_synapse.memory.messages.model import MAIN_AGENT, Hit, MessageId, Scope, StoredMessage, scored
from hermes_synapse.memory.messages.schema import (
    SELECT_MESSAGES,
    as_messages,
    indexed_rows,
    last_row,
    numbers,
    pieces,
    within,
)
from hermes_synapse.memory.messages.search import search
from hermes_synapse.privacy import Redactor
from hermes_synapse.storage import Database

if TYPE_CHECKING:
    from hermes_synapse.models.embeddings import Embedder

_READ_AT_ONCE = 1000


class MessageStore:
    """Needs the tables of `create_message_tables`. Each method is one transaction, or joins the caller's."""

    def __init__(self, db: Database, redactor: Redactor, embedder: "Embedder | None" = None) -> None:
        self._db = db
        self._redactor = redactor
        self._vectors = None
        if embedder is not None:
            from hermes_synapse.memory.messages.vectors import Vectors  # It loads numpy.

            self._vectors = Vectors(db, redactor, embedder)
        self._require_index()

    def add(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        group: bool = False,
        automated: bool = False,
    ) -> range:
        """Redact and store `messages`, all or none, and return the rows of those that were new.

        A message has a `text`, and may have `id`, `role`, `speaker`, `session`, `time`, `certain`, and its own value
        for any option. The chat defaults to the peer. One whose id its session already has, or had until it was
        erased, is skipped.
        """
        if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
            raise InputError(f"messages must be a list of mappings, not {type(messages).__name__}")
        defaults = {"peer": peer, "agent": agent, "chat": chat, "group": group, "automated": automated}
        reader, stream = Reader(self._redactor, defaults), iter(messages)
        batch = reader.read(stream)
        with self._db.write() as connection:
            self._require_index()
            first = last_row(connection) + 1
            while batch.ids:
                writing.add(connection, batch)
                batch = reader.read(stream)
            rows = range(first, last_row(connection) + 1)
        self.embed_new()
        return rows

    def embed_new(self) -> None:
        """Give new messages their vectors, if there is an embedder. Inside a transaction it waits for a later call."""
        if self._vectors is not None:
            self._vectors.catch_up()

    def search(self, query: str, scope: Scope, k: int = 10, *, now: Time | None = None) -> list[Hit]:
        """The `k` messages that best answer `query`, best first. Any text is a query; `now` anchors relative dates."""
        if not isinstance(query, str):
            raise InputError(f"a query must be a str, not {type(query).__name__}")
        if isinstance(k, bool) or not hasattr(k, "__index__") or k < 0:
            raise InputError(f"k must be a whole number from 0 up, not {k!r}")
        self._require_index()
        self.embed_new()
        with self._db.read() as connection:
            scores = search(connection, query, scope, k, None if now is None else to_seconds(now, "now"), self._vectors)
            found = {message.row: message for message in self.get(scores)}
        return [scored(found[row], score) for row, score in scores.items()]

    def get(self, rows: Iterable[int]) -> list[StoredMessage]:
        """Those of `rows` that are still stored, in order of arrival."""
        return self._select(f"row IN ({numbers(rows)}) ORDER BY row", ())

    def by_id(self, id_: MessageId, scope: Scope) -> list[StoredMessage]:
        """The messages with this id: at most one for each session."""
        condition, parameters = within(scope)
        return self._select(f"id = ? AND {condition} ORDER BY row", [id_, *parameters])

    def latest(self, scope: Scope, limit: int) -> list[StoredMessage]:
        """The last `limit` messages by time, oldest first."""
        source, parameters = indexed_rows(scope)
        newest = f"SELECT row {source} ORDER BY time DESC, row DESC LIMIT ?"
        return self._select(f"row IN ({newest}) ORDER BY time, row", [*parameters, max(limit, 0)])

    def around(self, row: int, scope: Scope, *, before: int = 2, after: int = 2) -> list[StoredMessage]:
        """The message at `row` between its neighbours in its session."""
        condition, parameters = within(scope)
        near = """SELECT near.row FROM messages AS centre CROSS JOIN messages AS near USING (thread)
            WHERE centre.row = ? AND near.position BETWEEN centre.position - ? AND centre.position + ?"""
        return self._select(f"row IN ({near}) AND {condition} ORDER BY row", [row, before, after, *parameters])

    def replies(self, row: int) -> list[tuple[int, str]]:
        """The row and text of each message between the one at `row` and the next user's turn of its session."""
        query = """SELECT near.row, near.text, role FROM messages AS asked CROSS JOIN messages AS near USING (thread)
            CROSS JOIN voices ON voices.voice = near.voice
            WHERE asked.row = ? AND near.position > asked.position ORDER BY near.position"""
        with self._db.read() as connection, closing(connection.execute(query, (row,))) as following:
            return [(reply, text) for reply, text, _ in takewhile(lambda each: each[2] != "user", following)]

    def after(self, cursor: int, scope: Scope, limit: int = _READ_AT_ONCE) -> list[StoredMessage]:
        """The first `limit` messages that arrived after the row `cursor`. Start from 0."""
        condition, parameters = within(scope)
        return self._select(f"row > ? AND {condition} ORDER BY row LIMIT ?", [cursor, *parameters, limit])

    def iterate(self, scope: Scope, cursor: int = 0) -> Iterator[StoredMessage]:
        """All messages after the row `cursor`, in order of arrival. No transaction stays open in between."""
        while page := self.after(cursor, scope):
            yield from page
            cursor = page[-1].row

    def cursor(self) -> int:
        """The last row that was ever given out."""
        with self._db.read() as connection:
            return last_row(connection)

    def count(self, scope: Scope) -> int:
        source, parameters = indexed_rows(scope)
        with self._db.read() as connection:
            return int(connection.execute(f"SELECT count(*) {source}", parameters).fetchone()[0])

    def peers(self) -> dict[str, int]:
        """How many messages each peer has."""
        with self._db.read() as connection:
            return dict(connection.execute("SELECT peer, sum(messages) FROM voices GROUP BY peer"))

    def sessions(self, agent: str = MAIN_AGENT) -> list[str]:
        with self._db.read() as connection:
            found = connection.execute("SELECT DISTINCT session FROM threads WHERE agent = ?", (agent,))
            return [session for (session,) in found]

    def session_rows(self, session: str, agent: str = MAIN_AGENT) -> dict[int, MessageId]:
        """The rows of a session in their order, each with its id."""
        threads = "SELECT thread FROM threads WHERE session = ? AND agent = ?"
        with self._db.read() as connection:
            query = f"SELECT row, id FROM messages WHERE thread IN ({threads}) ORDER BY row"
            return dict(connection.execute(query, (session, agent)))

    def withdraw(self, rows: Iterable[int]) -> None:
        """Delete what the host undid or deleted. Unlike erased messages, these can be added again."""
        with self._db.write() as connection:
            self._require_index()
            for piece in pieces(sorted(set(rows)), _READ_AT_ONCE):
                writing.delete(connection, piece)

    def erase(self, rows: Iterable[int]) -> None:
        """Delete messages, take their bytes off the disk (see `Database.erase`), and refuse them from now on."""
        with self._db.write() as connection:
            for piece in pieces(sorted(set(rows)), _READ_AT_ONCE):
                tombstones.bury(connection, self.get(piece))
                self.withdraw(piece)
            self._db.erase(index.rebuild)

    def tombstones(self, agent: str, chat: str) -> tombstones.Tombstones:
        """For whoever reads a host's history directly, and must leave out what was erased here."""
        with self._db.read() as connection:
            return tombstones.Tombstones(connection, agent, chat)

    def _select(self, condition: str, parameters: Sequence[object]) -> list[StoredMessage]:
        with self._db.read() as connection:
            return as_messages(connection.execute(f"{SELECT_MESSAGES} WHERE {condition}", parameters))

    def _require_index(self) -> None:
        # Asked before each use, because a process with another stemmer may share the file.
        self._db.require_index(index.TABLE, index.version(), index.rebuild)
