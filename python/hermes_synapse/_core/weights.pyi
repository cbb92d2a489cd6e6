from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypedDict, final, type_check_only

@type_check_only
class Link(TypedDict):
    """One link of a snapshot, as JSON values. The name exists only for type checkers."""

    type: str
    agent: str
    strength: float  # at the time of the snapshot; `merge` ignores it
    reliability: float  # the recent share of successes, 0 to 1
    slowness: float  # the recent mean of log(1 + duration / 10 ms), over successes
    evidence: float  # how much is behind `slowness`, 0 to 1
    updated: float  # the `now` of the last outcome, at which these three were true
    successes: int
    failures: int

@final
class Weights:
    """How well each agent does each task type.

    A link's strength is 1 with no record and stays from 0.1 to 5. It is (reliability / 0.9)², so 1.23 for an agent
    that never fails, times a factor of 1/4 to 4 for its speed against the other agents of the type. Differences in
    duration well under 10 ms hardly count. Both parts follow the last few outcomes, so a recovered agent earns its
    share back by its work, however little time has passed. Without outcomes a link fades towards 1.

    Every `now` is in seconds on one clock: Unix time, if snapshots are shared. Every method is safe from any thread.
    `record`, `choose` and `strength` cost the same on average with 4 agents or 1,000. Links that have been
    idle for ten half-lives are dropped as `record` adds new ones, so names that come and go do not pile up.
    """

    def __init__(self, *, half_life: float = 3600, seed: int | None = None) -> None:
        """A link loses half its distance from neutral in `half_life` seconds. One `seed` gives one run of choices."""

    def __len__(self) -> int:
        """The number of links. An empty table is false, so test for one with `is None`."""

    def record(self, task_type: str, agent: str, success: bool, seconds: float, now: float) -> None:
        """Learns from one attempt that ran for `seconds`, which count only for a success.

        Record what says something about the agent: a result, an exception, a timeout, a lost lease. Leave out
        cancellations and requests to retry later.
        """

    def choose(
        self, task_type: str, candidates: Sequence[str], now: float, avoid: Collection[str] | None = None
    ) -> str:
        """One of `candidates` at random, in proportion to strength. InputError if there is none.

        Those in `avoid`, such as the agents that have failed this task, are chosen only if nobody else is left.
        It reads only a few candidates, so keep one list rather than building it for each call.

        A weak agent that is the only candidate is always chosen. So if the candidates are just the idle agents, a
        backlog reaches the weak one whenever it is free.
        """

    def strength(self, task_type: str, agent: str, now: float) -> float: ...
    def snapshot(self, now: float) -> list[Link]:
        """Every link, sorted by type and agent."""

    def merge(self, entries: Iterable[Mapping[str, object]]) -> None:
        """Takes in links from another table's snapshot. Of two records of one link, the later `updated` wins.

        Repeating a merge, or changing the order of merges, changes nothing. If an entry is malformed, InputError is
        raised and none is taken.
        """

    def forget(self, agent: str, task_type: str | None = None) -> None:
        """Drops the agent's link to one type, or to all. Call it for an agent that has left: the others are measured
        against its links for as long as those are here."""
