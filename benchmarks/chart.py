"""Draws docs/speed.svg from the table in docs/performance.md: python -m benchmarks.chart"""

import math
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parents[1] / "docs"
CHART = DOCS / "speed.svg"

_WIDTH, _LABELS, _AXIS, _TOP, _LINE = 860, 320, 400, 62, 24
_STYLE = """text { font: 13px system-ui, sans-serif; fill: #1f2328 } .title { font-size: 15px; font-weight: 600 }
.faint { fill: #59636e } line { stroke: #d1d9e0 } .even { stroke: #59636e }"""


class Bar(NamedTuple):
    work: str
    times: float
    rival: str


def bars(page: str) -> list[Bar]:
    """Every row whose fourth column begins with `N× RIVAL`. Of several rivals, the first named is the fastest."""
    rows = (line.replace("`", "").replace("**", "").split("|") for line in page.splitlines() if line.startswith("|"))
    return [
        Bar(cells[2].strip(), float(found[1]), found[2].strip())
        for cells in rows
        if len(cells) == 7 and (found := re.match(r" ([\d.]+)× ([^,;]+)", cells[4]))
    ]


def draw(rows: list[Bar]) -> str:
    """The axis is logarithmic, and bars grow from 1×, to the left where the rival is faster."""
    least, most = min(0.5, *(row.times for row in rows)) / 1.1, max(row.times for row in rows)
    bottom = _TOP + _LINE * len(rows)

    def x(times: float) -> float:
        return round(_LABELS + _AXIS * math.log(times / least) / math.log(most / least), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 14}" width="{_WIDTH}">',
        f'<style>{_STYLE}</style><rect width="100%" height="100%" rx="6" fill="#fff"/>',
        '<text class="title" x="16" y="26">Times as fast as a rival that does the same work in the same run</text>',
    ]
    for tick in (tick for tick in (0.5, 1, 2, 5, 10, 20, 50, 100) if tick <= most):
        kind = "even" if tick == 1 else "grid"
        parts.append(f'<line class="{kind}" x1="{x(tick)}" x2="{x(tick)}" y1="{_TOP - 4}" y2="{bottom}"/>')
        parts.append(f'<text class="faint" x="{x(tick)}" y="{_TOP - 10}" text-anchor="middle">{tick}×</text>')
    for number, row in enumerate(rows):
        y, (left, right) = _TOP + _LINE * number, sorted((x(1), x(row.times)))
        colour = "#2f6fb3" if row.times >= 1 else "#c2571a"
        label = f'{row.times:g}× <tspan class="faint">{escape(row.rival)}</tspan>'
        parts += [
            f'<text x="{_LABELS - 8}" y="{y + 16}" text-anchor="end">{escape(row.work)}</text>',
            f'<rect x="{left}" y="{y + 4}" width="{right - left:.1f}" height="16" fill="{colour}"/>',
            f'<text x="{right + 6:.1f}" y="{y + 16}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def current() -> str:
    return draw(bars((DOCS / "performance.md").read_text("utf-8")))


if __name__ == "__main__":
    CHART.write_text(current(), "utf-8", newline="\n")
