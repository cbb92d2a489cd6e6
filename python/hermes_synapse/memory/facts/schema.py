"""The tables of facts, and the SQL that keeps a read within its scope."""

import sqlite3

from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.schema import marks

_INDEX = "INSERT INTO fact_terms (rowid, terms) SELECT new.row, new.terms WHERE new.state = 'current';"
_UNINDEX = """INSERT INTO fact_terms (fact_terms, rowid, terms)
    SELECT 'delete', old.row, old.terms WHERE old.state = 'current';"""

_TABLES = (
    # Each chat has its own row for a claim, so that a group never sees another chat's wording; such twins share an
    # `identity`. A fact that is not current has the time when it `closed`, and its `successor` if it has one.
    """CREATE TABLE facts (
        row INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, identity INTEGER NOT NULL,
        agent TEXT NOT NULL, peer TEXT NOT NULL, chat TEXT NOT NULL,
        state TEXT NOT NULL, successor INTEGER, closed REAL,
        level TEXT NOT NULL, kind TEXT NOT NULL, domain TEXT NOT NULL, target TEXT NOT NULL,
        confidence REAL NOT NULL, remembered INTEGER NOT NULL, support INTEGER NOT NULL, worth INTEGER NOT NULL,
        stated REAL NOT NULL, confirmed REAL NOT NULL, category TEXT, terms TEXT NOT NULL,
        text TEXT NOT NULL, claims TEXT NOT NULL, context TEXT, tags TEXT NOT NULL, metadata TEXT NOT NULL)""",
    "CREATE INDEX facts_by_identity ON facts (identity, closed)",
    "CREATE INDEX facts_by_successor ON facts (successor) WHERE successor IS NOT NULL",
    "CREATE INDEX facts_by_kind ON facts (agent, peer, kind) WHERE state = 'current'",
    "CREATE INDEX facts_by_worth ON facts (agent, peer, worth, confirmed) WHERE state = 'current'",
    "CREATE TABLE fact_sources (fact INTEGER NOT NULL, message INTEGER, time REAL NOT NULL, retracts INTEGER NOT NULL)",
    "CREATE INDEX fact_sources_by_fact ON fact_sources (fact, retracts, time)",
    "CREATE INDEX fact_sources_by_message ON fact_sources (message) WHERE message IS NOT NULL",
    """CREATE TABLE fact_premises (
        fact INTEGER NOT NULL, premise INTEGER NOT NULL, PRIMARY KEY (fact, premise)) WITHOUT ROWID""",
    "CREATE INDEX fact_premises_by_premise ON fact_premises (premise)",
    # The keys and the terms of current facts only, so that a long history slows neither learning nor recall.
    "CREATE TABLE fact_keys (key INTEGER NOT NULL, fact INTEGER NOT NULL, PRIMARY KEY (key, fact)) WITHOUT ROWID",
    "CREATE INDEX fact_keys_by_fact ON fact_keys (fact)",
    "CREATE VIRTUAL TABLE fact_terms USING fts5(terms, content='', tokenize='ascii', detail=none, columnsize=0)",
    """CREATE TABLE fact_tombstones (
        identity INTEGER NOT NULL, agent TEXT NOT NULL, peer TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (identity, agent, peer)) WITHOUT ROWID""",
    # `derived` is the deriver's cursor over messages. `removals` rises whenever a fact or a message stops counting.
    "CREATE TABLE fact_counters (derived INTEGER NOT NULL, removals INTEGER NOT NULL)",
    "INSERT INTO fact_counters VALUES (0, 0)",
    "CREATE TABLE derived_ahead (message INTEGER PRIMARY KEY)",
    # `seen` and `dreamt` are the last rows of `facts` at the latest consolidation and at the latest dream.
    """CREATE TABLE consolidations (
        agent TEXT NOT NULL, peer TEXT NOT NULL, seen INTEGER NOT NULL, dreamt INTEGER NOT NULL DEFAULT 0,
        dreamt_at REAL, PRIMARY KEY (agent, peer))""",
    f"CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN {_INDEX} END",
    f"CREATE TRIGGER fact_changed AFTER UPDATE OF state, terms ON facts BEGIN {_UNINDEX} {_INDEX} END",
    """CREATE TRIGGER fact_closed AFTER UPDATE OF state ON facts WHEN new.state != 'current' BEGIN
        DELETE FROM fact_keys WHERE fact = old.row;
        UPDATE fact_counters SET removals = removals + 1; END""",
    f"""CREATE TRIGGER fact_deleted AFTER DELETE ON facts BEGIN {_UNINDEX}
        DELETE FROM fact_keys WHERE fact = old.row;
        DELETE FROM fact_sources WHERE fact = old.row;
        DELETE FROM fact_premises WHERE fact = old.row;
        UPDATE facts SET successor = NULL WHERE successor = old.row;
        UPDATE fact_counters SET removals = removals + 1; END""",
)


def create_fact_tables(connection: sqlite3.Connection) -> None:
    """A migration."""
    for statement in _TABLES:
        connection.execute(statement)


def within(scope: Scope, **equal: object) -> tuple[str, list[object]]:
    """A condition on `facts` for the peers, agent, chat and start of `scope`, and for the `equal` that are not None."""
    wanted = {f"{column} = ?": value for column, value in {"agent": scope.agent, "chat": scope.chat, **equal}.items()}
    wanted["confirmed >= ?"] = scope.since
    given = {condition: value for condition, value in wanted.items() if value is not None}
    peers = "1" if scope.peers is None else f"peer IN ({marks(len(scope.peers))})"
    return " AND ".join([peers, *given]), [*(scope.peers or ()), *given.values()]


def column(connection: sqlite3.Connection, query: str, *parameters: object) -> list[int]:
    """The numbers that a query of one column gives."""
    return [number for (number,) in connection.execute(query, parameters)]
