"""Plain tables, whose columns line up in any script."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import click

from hermes_synapse.text.printing import printable


def one_line(text: str, width: int | None = None) -> str:
    """`text` cut to `width` characters, in a form that can neither drive the terminal nor pass for another result."""
    if width is None:
        return " ".join(printable(text).split())
    line = one_line(text[: 4 * width])
    return line if len(line) <= width and len(text) <= 4 * width else f"{line[: width - 1]}…"


def age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    rest = ([str(cell) for cell in row] for row in rows)
    first = [heads, *islice(rest, 1000)]  # The rest may not fit in memory.
    widths = [max(map(cell_len, column)) for column in zip(*first, strict=True)]
    for line in chain(first, rest):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        click.echo("  ".join(cells).rstrip())
