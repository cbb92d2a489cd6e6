"""Reads JSON Lines, or the same records as JSON arrays or spread over several lines."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from hermes_synapse.errors import InputError, LimitError

# Between records: blanks, commas, comments, a Markdown fence, an appended file's mark, and DOS's end-of-file byte.
_GAP = re.compile(r"(?:[\s,\ufeff\u200b\x1a]+|(?:#|//|```)[^\n]*)*")
_LOOK_AHEAD = 16
"""Characters. A word, a number or an escape that is cut off looks wrong from at most this far before the cut."""


class _Window:
    """The part of a text that is being read."""

    def __init__(self, pieces: Iterable[str], name: str, longest: int) -> None:
        self._pieces, self._name, self._longest = iter(pieces), name, longest
        self.text, self.position, self.line = "", 0, 1
        self._columns_dropped = 0

    def move(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def widen(self) -> bool:
        """Drop what has been read, and double the rest, so that parsing it anew stays linear. False at the end."""
        held, added = len(self.text) - self.position, 0
        if held > self._longest + _LOOK_AHEAD:
            raise LimitError(f"{self._name}, line {self.line}: longer than the limit of {self._longest:,} characters")
        more = []
        for piece in self._pieces:
            more.append(piece)
            if (added := added + len(piece)) > min(held, self._longest + _LOOK_AHEAD - held):
                break
        if added:
            self._columns_dropped = self.column(self.position) - 1
            self.text, self.position = "".join([self.text[self.position :], *more]), 0
        return added > 0

    def column(self, position: int) -> int:
        start = self.text.rfind("\n", 0, position)
        return position - start + (self._columns_dropped if start < 0 else 0)

    def skip_gap(self) -> bool:
        """Go to the next record. False if there is none."""
        while (gap := _GAP.match(self.text, self.position)) and gap.end() == len(self.text):
            # Only to the start of the last line, which may be a comment that goes on.
            self.move(max(self.text.rfind("\n", self.position) + 1, self.position))
            if not self.widen():
                return False
        self.move(gap.end() if gap else self.position)
        return True

    def explain(self, error: json.JSONDecodeError) -> InputError:
        text, position = self.text, self.position
        line = self.line + text.count("\n", position, error.pos)
        # A line that is cut short is only noticed on the next, unless the object is meant to span lines.
        spans = not text[position : text.find("\n", position)].strip("{ \t")
        column = f" at column {self.column(error.pos)}" if spans or line == self.line else ""
        problem = error.msg.removesuffix(" at").removesuffix(" starting") if column else "it is cut short"
        return InputError(f"{self._name}, line {line if spans else self.line}: not JSON: {problem}{column}")


def read_records(text: str | Iterable[str], name: str, longest: int = sys.maxsize) -> Iterator[tuple[str, object]]:
    """Each top-level value, or item of a top-level array, after the file and line on which it begins.

    Of a text that comes in pieces, little more than a record is held, and one far above `longest` is refused.
    """
    decode = json.JSONDecoder(object_pairs_hook=unique_keys).raw_decode
    window = _Window([text] if isinstance(text, str) else text, name, longest)
    in_array = as_lines = False
    where = name
    while window.skip_gap():
        where = f"{name}, line {window.line}"
        if not as_lines and window.text[window.position] == ("]" if in_array else "["):
            in_array = not in_array
            window.move(window.position + 1)
            continue
        try:
            value, end = decode(window.text, window.position)
        except json.JSONDecodeError as error:
            cut_off = error.pos + _LOOK_AHEAD > len(window.text) or error.msg.startswith("Unterminated string")
            if cut_off and window.widen():
                continue
            raise window.explain(error) from None
        except RecursionError:
            raise InputError(f"{where}: nested deeper than the limit of 100") from None
        except ValueError as error:
            raise InputError(f"{where}: {str(error).partition(';')[0]}") from None
        if end + _LOOK_AHEAD > len(window.text) and window.widen():  # A number may go on.
            continue
        window.move(end)
        as_lines = not in_array  # Among lines, an array is a bad line.
        yield where, value
    if in_array:
        raise InputError(f"{where}: the array is not closed; is the file cut short?")


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InputError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return found
