from typing import Literal, final

@final
class Record:
    """One task: an envelope that only `erase` changes, and a state. Times are Unix seconds on the queue's clock.

    The methods that return a bool are the only changes of state, and say whether they changed anything:

        waiting --Offer.take--> running --succeed--> done
        running --fail, age--> waiting, or failed (a dead letter) once no retry is left
        running --release--> waiting          waiting --age--> failed (expired)
        waiting, running --cancel--> cancelled          failed, cancelled --requeue--> waiting

    `id`, `type`, `batch`, `target`, `agent` and `peer` are valid Unicode without control characters, of at most 1,024
    bytes. Other texts may hold NULs and lone surrogates, so store them only through the `dump_` methods.
    """

    # The envelope.
    id: str
    type: str
    goal: str
    payload: bytes
    """JSON."""
    context: str
    peer: str
    priority: int
    """0 is high, 1 normal and 2 low."""
    retries: int
    backoff: float
    timeout: float
    batch: str
    target: str
    """The only agent that may run the task, or empty for any."""
    parent: str
    digest: str
    """Of the content, if the caller chose the id. It outlives the content."""
    created: float

    # The state.
    status: Literal["waiting", "running", "done", "failed", "cancelled"]
    attempts: int
    token: int
    """The fencing token. It grows with every claim, and only its holder can settle the attempt."""
    agent: str
    due: float
    """When a waiting task may start."""
    expires: float
    lease_until: float
    lapsed: bool
    """Whether a lease on this task has ever lapsed."""
    started: float
    finished: float
    result: bytes
    """JSON."""
    error: str
    progress: float
    note: str
    erased: bool

    def spawn(self, id: str, payload: bytes, goal: str, now: float) -> Record:
        """A new waiting task with this one's type and options."""

    def dump_envelope(self) -> bytes:
        """A versioned JSON object. Fields that are empty or zero are left out."""

    def dump_state(self) -> bytes:
        """A versioned JSON object, with the result."""

    @staticmethod
    def load(envelope: bytes, state: bytes) -> Record:
        """Raises StorageError if either part is damaged or of a newer version."""

    @property
    def over(self) -> bool:
        """Whether the task is done, failed or cancelled."""

    @property
    def alarm(self) -> float:
        """From when `age` has something to do: the end of the lease, the expiry, or infinity."""

    def held_by(self, token: int) -> bool: ...
    def age(self, now: float) -> bool:
        """Apply the passing of time. A lapsed lease counts as a failed attempt, and an expired task fails."""

    def renew(self, token: int, lease: float, progress: float, note: str, now: float) -> bool: ...
    def succeed(self, token: int, result: bytes, now: float) -> bool: ...
    def fail(self, token: int, error: str, permanent: bool, now: float) -> bool: ...
    def release(self, token: int) -> bool:
        """Give the task back, in its old place, without using an attempt."""

    def cancel(self, now: float) -> bool: ...
    def requeue(self, now: float) -> bool: ...
    def erase(self) -> bool:
        """Drop the content of a task that is over. This is the one change that touches the envelope."""

@final
class Offer:
    """An agent's bid for tasks.

    A task that `agent` has just failed goes to `stand_in`. Without one it is put off for a moment, so that another
    agent may take it, but no more than `patience` times.

    If the worker dies, every task of a bundle loses an attempt, started or not. So a `bundled` offer stops at a loner:
    a task that has no attempt to spare, or whose lease has lapsed before and which may be what kills workers.
    """

    def __init__(
        self, agent: str, lease: float, *, bundled: bool = False, stand_in: str = "", patience: int = 0
    ) -> None: ...
    @property
    def agent(self) -> str: ...
    @property
    def lease(self) -> float: ...
    @property
    def passed(self) -> bool:
        """Whether a task was put off."""

    @property
    def met_loner(self) -> bool: ...
    def take(self, record: Record, now: float) -> bool:
        """Start `record` if it can start, and say so. It is safe on a record in any state, and applies `age` first.

        The record may have changed even if the answer is no: it may have lapsed, expired or been put off.
        """
