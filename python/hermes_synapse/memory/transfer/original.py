"""Takes over an `insights.db` of the original skill. It checked nothing, so any cell may hold anything."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.errors import LimitError
from hermes_synapse.memory.domains import Lexicon
from hermes_synapse.memory.facts import claims, rows
from hermes_synapse.memory.facts.model import Draft
from hermes_synapse.memory.messages.model import MAIN_AGENT
from hermes_synapse.privacy import Redactor
from hermes_synapse.storage import Database
from hermes_synapse.transcripts.values import as_seconds, parse_json

_KEY_COLUMNS = {"insights": {"insight_id", "content"}, "memory_fts": {"entry_id", "content"}}
_USUAL_CONFIDENCE = 0.7


def recognise(connection: sqlite3.Connection) -> bool:
    return bool(_tables(connection))


def _tables(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM pragma_table_info(?)"
    return [
        table
        for table, needed in _KEY_COLUMNS.items()
        if needed <= {name for (name,) in connection.execute(query, (table,))}
    ]


@dataclass(frozen=True)
class Intake:
    """Each row becomes a current fact of the owner. Only those of `memory_fts` have a category."""

    redactor: Redactor
    clean: Callable[[str], str]
    lexicon: Lexicon

    def take_in(self, original: sqlite3.Connection, db: Database) -> None:
        ids: dict[str, Iterator[int]] = {}
        listed: set[tuple[int, str]] = set()
        with db.write() as connection:
            for table, cells in _rows(original):
                draft = self._insight(cells) if table == "insights" else self._entry(cells)
                id_ = wanted = draft.id or table
                while id_ in ids:
                    id_ = f"{wanted}-{next(ids[wanted])}"
                ids[id_] = count(2)
                # Facts with one identity are shown once, and each of these rows must be seen.
                identity, category = claims.identity(draft.claims[0]), draft.category or ""
                identity = claims.digest(id_) if (identity, category) in listed else identity
                listed.add((identity, category))
                row = rows.insert(connection, self.lexicon, replace(draft, id=id_), identity).row
                rows.set_support(connection, row, as_seconds(cells.get("created_at")) or draft.time, draft.time, 1)

    def _insight(self, cells: dict[str, Any]) -> Draft:
        context = cells.get("reference_context")
        return replace(
            self._draft(cells, "insight_id"),
            kind=self._text(cells.get("insight_type")) or None,
            confidence=_confidence(cells.get("confidence")),
            context=None if context is None else self._text(context),
        )

    def _entry(self, cells: dict[str, Any]) -> Draft:
        category, metadata = self._text(cells.get("category")), self._metadata(cells.get("metadata"))
        return replace(self._draft(cells, "entry_id"), confidence=1.0, category=category, metadata=metadata)

    def _draft(self, cells: dict[str, Any], key: str) -> Draft:
        time = as_seconds(cells.get("updated_at")) or as_seconds(cells.get("created_at"))
        said = claims.claims_of(self._text(cells["content"]))
        id_ = None if cells[key] is None else str(cells[key])
        tags = self._tags(cells.get("tags"))
        return Draft(said, MAIN_AGENT, LOCAL_PEER, LOCAL_PEER, time, id=id_, remembered=True, tags=tags)

    def _text(self, value: object) -> str:
        return "" if value is None else self.clean(str(value))

    def _tags(self, cell: object) -> tuple[str, ...]:
        tags = parse_json(cell)
        if isinstance(tags, list):
            return tuple(self.clean(tag if isinstance(tag, str) else json.dumps(tag)) for tag in tags)
        text = self._text(tags if isinstance(tags, str) else None if cell == "null" else cell)
        return tuple(filter(None, map(str.strip, text.split(","))))

    def _metadata(self, cell: object) -> dict[str, Any]:
        """What is no JSON object is kept under `value`."""
        if cell in (None, "", "null"):
            return {}
        try:
            value = json.loads(str(cell), parse_constant=str, parse_float=_finite)
            return dict(self.redactor.redact_data(value if isinstance(value, dict) else {"value": value}))
        except (ValueError, RecursionError, LimitError):
            return {"value": self._text(cell)}


def _rows(original: sqlite3.Connection) -> Iterator[tuple[str, dict[str, Any]]]:
    original.text_factory = _decoded
    for table in _tables(original):
        cursor = original.execute(f"SELECT * FROM {table}")
        names = [name for name, *_ in cursor.description]
        for values in cursor:
            cells = (_decoded(value) if isinstance(value, bytes) else value for value in values)
            yield table, dict(zip(names, cells, strict=True))


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def _finite(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits


def _confidence(cell: Any) -> float:
    try:
        number = float(cell)
    except (TypeError, ValueError):
        return _USUAL_CONFIDENCE
    return _USUAL_CONFIDENCE if math.isnan(number) else min(max(number, 0.0), 1.0)
