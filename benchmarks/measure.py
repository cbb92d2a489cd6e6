"""Timing, and the rows of the table of targets."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    met: bool | None = None
    """None for a figure that is only reported."""


def at_least(work: str, value: float, target: float, unit: str = "×", detail: str = "") -> Row:
    return Row(work, _figure(value, unit, detail), f"≥ {target:g}{unit}", value >= target)


def at_most(work: str, value: float, target: float, unit: str = "×", detail: str = "") -> Row:
    return Row(work, _figure(value, unit, detail), f"≤ {target:g}{unit}", value <= target)


def _figure(value: float, unit: str, detail: str) -> str:
    number = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}" if unit == "%" else f"{value:.3g}"
    return f"{number}{unit} ({detail})" if detail else f"{number}{unit}"


def best_times(rounds: int = 9, **contenders: Callable[[], object]) -> dict[str, float]:
    """The shortest time of each contender, in seconds. They take turns, so that a busy spell slows all alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            gc.collect()
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def table(rows: list[Row]) -> str:
    """The rows as Markdown."""
    verdicts = {True: "met", False: "MISSED", None: ""}
    lines = [f"| {row.work} | {row.measured} | {row.target} | {verdicts[row.met]} |" for row in rows]
    return "\n".join(["| Work | Measured | Target | |", "|---|---|---|---|", *lines])
