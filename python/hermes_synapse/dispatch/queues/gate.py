"""The pause and the limits of one task type, which all its workers share."""

import json
import math
from dataclasses import asdict, dataclass, fields

# Workers wake a little late. Without this much credit, a high rate could never be reached.
_SLACK = 0.005


@dataclass
class Gate:
    paused: bool = False
    resume_at: float = 0.0
    """The end of the pause that a `RetryAfter` asked for."""
    rate: float = 0.0
    """Starts per second, or 0 for no limit."""
    burst: int = 1
    in_flight: int = 0
    """The most tasks that may run at once, or 0 for no limit."""
    next_start: float = 0.0
    """When the starts made so far will have been paid for, at `rate`."""

    def allowance(self, wanted: int, running: int, now: float) -> tuple[int, float]:
        """How many tasks may start now; and, if none, the seconds until time alone changes that (or inf).

        `running` matters only under an `in_flight` limit, so a queue need not count otherwise.
        """
        if self.in_flight:
            wanted = min(wanted, self.in_flight - running)
        if self.paused or wanted <= 0:
            return 0, math.inf
        opens = max(self.resume_at, self.next_start - (self.burst - 1) / self.rate if self.rate else 0.0)
        if now < opens:
            return 0, opens - now
        if self.rate:
            wanted = min(wanted, self.burst + math.floor((now - self._paid_until(now)) * self.rate))
        return max(wanted, 1), 0.0

    def spend(self, started: int, now: float) -> bool:
        """Count starts against the rate. Says whether the gate changed, and so has to be stored."""
        if not (self.rate and started):
            return False
        self.next_start = self._paid_until(now) + started / self.rate
        return True

    def set_limits(self, rate: float, burst: int, in_flight: int, now: float) -> None:
        """Starts that are not yet paid for are paid for at the new rate, and no more of them than its burst."""
        owed = min(max(self.next_start - now, 0.0) * self.rate, burst)
        self.next_start = now + owed / rate if rate and owed else 0.0
        self.rate, self.burst, self.in_flight = rate, burst, in_flight

    def _paid_until(self, now: float) -> float:
        return self.next_start if self.next_start > now - _SLACK else now

    def dump(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def load(cls, data: bytes) -> "Gate":
        values = json.loads(data)
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})
