"""Decides which facts stand: a repetition confirms, a change replaces, and an undone message takes its effect back."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hermes_synapse.memory.domains import Lexicon
from hermes_synapse.memory.extraction import Statement, deduce
from hermes_synapse.memory.facts import claims, index, rows
from hermes_synapse.memory.facts.model import Draft, State
from hermes_synapse.memory.facts.rows import Entry
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.storage import Database

_DEDUCTION_CONFIDENCE = 0.8


class Ledger:
    """Needs the tables of `create_fact_tables`. Each method is one transaction, or joins the caller's."""

    def __init__(self, db: Database, lexicon: Lexicon, owner: Sequence[str]) -> None:
        self._db = db
        self._lexicon = lexicon
        self._owner = tuple(owner)
        db.require_index(index.TABLE, index.version(lexicon), self._rebuild)

    def person(self, peer: str, agent: str | None, chat: str | None = None) -> Scope:
        """All that belongs to the person behind `peer`, in every chat or in one."""
        return Scope(self._owner if peer in self._owner else (peer,), agent, chat)

    def learn(self, draft: Draft) -> int:
        """Store an explicit fact, or confirm the one that it repeats. Returns the row of either."""
        with self._db.write() as connection:
            rivals = self._rivals(connection, draft.claims, self.person(draft.peer, draft.agent))
            claim = draft.claims[0]
            twins = [each for each in rivals if each.level == "explicit" and claims.repeats(claim, each.claim)]
            here = [each for each in twins if each.chat == draft.chat and draft.category in (None, each.category)]
            identity = twins[0].identity if twins else claims.identity(claim)
            # What someone asked to have kept must not vanish into a poorer wording.
            if here and (not draft.remembered or claims.says_all(here[0].claim.text, claim.text)):
                self._confirm(connection, here[0].row, draft)
                self._displace(connection, here[0]._replace(claims=draft.claims, confirmed=draft.time), rivals)
                return here[0].row
            if not here and (closed := self._closed_since(connection, identity, draft)):
                self._confirm(connection, closed, draft)
                return closed
            entry = rows.insert(connection, self._lexicon, draft, identity)
            self._settle(connection, entry, rivals)
            for poorer in here:
                self.merge(poorer.row, entry.row, draft.time)
            return entry.row

    def insert(self, draft: Draft) -> int:
        """Store a fact as it is, without looking at the others: a pattern."""
        with self._db.write() as connection:
            return rows.insert(connection, self._lexicon, draft, claims.identity(draft.claims[0])).row

    def reconcile(self, row: int, last_own: int) -> None:
        """Set an imported fact against those that the store had, whose rows end at `last_own`."""
        with self._db.write() as connection:
            for entry in rows.entries(connection, "row = ? AND state = 'current'", [row]):
                rivals = self._rivals(connection, entry.claims, self.person(entry.peer, entry.agent))
                own = [rival for rival in rivals if rival.row <= last_own]
                like = (entry.level, entry.chat, entry.category, entry.claim.text)
                if twin := next((r for r in own if (r.level, r.chat, r.category, r.claim.text) == like), None):
                    self.merge(row, twin.row, entry.confirmed)
                elif winner := next((rival for rival in own if _beats(rival, entry)), None):
                    self._close(connection, row, "replaced", winner.confirmed, winner.row)
                    continue
                self._displace(connection, entry._replace(row=twin.row) if twin else entry, own)

    def repeated_by(self, claim: Statement, peer: str, agent: str) -> list[int]:
        """The rows of a person's current facts that say what `claim` says."""
        with self._db.read() as connection:
            rivals = self._rivals(connection, [claim], self.person(peer, agent))
        return [rival.row for rival in rivals if claims.repeats(claim, rival.claim)]

    def was_forgotten(self, draft: Draft) -> bool:
        """Whether `draft` was erased after it was said. Saying it again later is a new fact."""
        condition, parameters = within(self.person(draft.peer, draft.agent), identity=claims.identity(draft.claims[0]))
        with self._db.read() as connection:
            query = f"SELECT 1 FROM fact_tombstones WHERE {condition} AND time > ?"
            return bool(column(connection, query, *parameters, draft.time))

    def close(self, row: int, state: State, time: float, successor: int | None = None) -> None:
        """Take a current fact out of use. Its conclusions are deleted, since they can be drawn again."""
        with self._db.write() as connection:
            self._close(connection, row, state, time, successor)

    def merge(self, row: int, into: int, time: float) -> None:
        with self._db.write() as connection:
            self._close(connection, row, "merged", time, into)
            connection.execute("UPDATE facts SET successor = ? WHERE successor = ? AND state = 'merged'", (into, row))
            rows.recount(connection, into)

    def retract(self, row: int, message: int, time: float) -> None:
        """Archive a fact, in every chat, because `message` asked to forget it."""
        with self._db.write() as connection:
            for entry in rows.entries(connection, "row = ?", [row]):
                condition, parameters = within(self.person(entry.peer, entry.agent), identity=entry.identity)
                query = f"SELECT row FROM facts INDEXED BY facts_by_identity WHERE {condition} AND state = 'current'"
                for twin in column(connection, f"{query} AND confirmed <= ?", *parameters, time):
                    rows.add_source(connection, twin, message, time, retracts=True)
                    self._close(connection, twin, "archived", time)

    def withdraw(self, messages: Iterable[int]) -> None:
        """Take back what these messages taught, replaced and archived."""
        cited = f"message IN ({numbers(messages)})"
        with self._db.write() as connection:
            touched = rows.entries(connection, f"row IN (SELECT fact FROM fact_sources WHERE {cited})")
            query = f"SELECT successor FROM facts WHERE state = 'merged' AND row IN ({numbers(e.row for e in touched)})"
            keepers = column(connection, f"{query} AND successor IS NOT NULL")
            retracted = column(connection, f"SELECT fact FROM fact_sources WHERE {cited} AND retracts")
            connection.execute(f"DELETE FROM fact_sources WHERE {cited}")
            connection.execute("UPDATE fact_counters SET removals = removals + 1")
            query = "SELECT 1 FROM fact_sources WHERE fact = ? AND retracts = 1"
            returning = [row for row in retracted if not column(connection, query, row)]
            unsupported = []
            for row in {*(entry.row for entry in touched if entry.level == "explicit"), *keepers}:
                last = rows.recount(connection, row)
                followers = "SELECT row FROM facts WHERE successor = ?"
                if last is None:
                    returning += column(connection, followers, row)
                    unsupported.append(row)
                else:  # It still stands, but no longer at the time when it replaced these.
                    returning += column(connection, f"{followers} AND state != 'merged' AND closed > ?", row, last)
            rows.delete(connection, unsupported)
            self._reopen(connection, returning)

    def _rebuild(self, connection: sqlite3.Connection) -> None:
        index.refresh(connection, self._lexicon)
        rows.refile_keys(connection)

    def _rivals(self, connection: sqlite3.Connection, said: Iterable[Statement], person: Scope) -> list[Entry]:
        """The person's current facts that could repeat, replace or be replaced by `said`."""
        condition, parameters = within(person)
        filed = f"SELECT fact FROM fact_keys WHERE key IN ({numbers(claims.rival_keys(said))})"
        return rows.entries(connection, f"row IN ({filed}) AND {condition}", parameters)

    def _closed_since(self, connection: sqlite3.Connection, identity: int, draft: Draft) -> int | None:
        """The fact that `draft` would have confirmed, had it arrived before that fact went out of use."""
        condition, parameters = within(self.person(draft.peer, draft.agent, draft.chat), identity=identity)
        query = f"SELECT row FROM facts WHERE {condition} AND level = 'explicit' AND closed > ? ORDER BY closed LIMIT 1"
        return next(iter(column(connection, query, *parameters, draft.time)), None)

    def _confirm(self, connection: sqlite3.Connection, row: int, draft: Draft) -> None:
        if draft.remembered:
            rows.add_details(connection, self._lexicon, row, draft)
        rows.confirm(connection, row, draft.message, draft.time)

    def _settle(self, connection: sqlite3.Connection, entry: Entry, rivals: Sequence[Entry]) -> None:
        """Let a fact that has just become current give way to a better one, or take the place of worse ones."""
        if winner := next((rival for rival in rivals if _beats(rival, entry)), None):
            self._close(connection, entry.row, "replaced", winner.confirmed, winner.row)
        elif entry.level == "explicit":
            self._displace(connection, entry, rivals)
            premise = Draft(entry.claims, entry.agent, entry.peer, entry.chat, entry.confirmed, premises=(entry.row,))
            for claim in deduce(entry.claim):
                draft = replace(premise, claims=(claim,), level="deductive", confidence=_DEDUCTION_CONFIDENCE)
                others = self._rivals(connection, draft.claims, self.person(entry.peer, entry.agent))
                self._settle(connection, rows.insert(connection, self._lexicon, draft, claims.identity(claim)), others)

    def _displace(self, connection: sqlite3.Connection, entry: Entry, rivals: Sequence[Entry]) -> None:
        for rival in rivals:
            # Within one instant, what arrives later is newer, even if it confirms an earlier row.
            if rival.row != entry.row and _beats(entry._replace(row=rival.row + 1), rival):
                self._close(connection, rival.row, "replaced", entry.confirmed, entry.row)

    def _close(
        self, connection: sqlite3.Connection, row: int, state: State, time: float, successor: int | None = None
    ) -> None:
        connection.execute(
            "UPDATE facts SET state = ?, closed = ?, successor = ? WHERE row = ? AND state = 'current'",
            (state, time, successor, row),
        )
        rows.delete(connection, rows.conclusions(connection, [row]))

    def _reopen(self, connection: sqlite3.Connection, returning: Iterable[int]) -> None:
        closed = rows.entries(connection, f"row IN ({numbers(returning)}) AND state != 'current'")
        for entry in sorted(closed, key=lambda entry: entry.order, reverse=True):
            rivals = self._rivals(connection, entry.claims, self.person(entry.peer, entry.agent))
            statement = "UPDATE facts SET state = 'current', successor = NULL, closed = NULL WHERE row = ?"
            if connection.execute(statement, (entry.row,)).rowcount:
                rows.file_keys(connection, entry)
                self._settle(connection, entry, rivals)


def _beats(one: Entry, other: Entry) -> bool:
    """Whether `one` takes the place of `other`. What was said outranks what was concluded, whenever it was said."""
    if one.level != "explicit":
        return False
    if other.level != "explicit":
        return claims.replaces(one.claims, other.claim) or claims.repeats(one.claim, other.claim)
    return one.order > other.order and claims.replaces(one.claims, other.claim)
