"""Reads JSON Lines, or the same records as JSON arrays or spread over several lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from hermes_synapse.errors import InputError

# Between records: blanks, commas, comments, a Markdown fence, an appended file's mark, and DOS's end-of-file byte.
_GAP = re.compile(r"(?:[\s,\ufeff\u200b\x1a]|(?:#|//|```)[^\n]*)*")


def read_records(text: str, name: str) -> Iterator[tuple[str, object]]:
    """Each top-level value, or item of a top-level array, after the file and line on which it begins."""
    decode = json.JSONDecoder(object_pairs_hook=unique_keys).raw_decode
    position, counted, number = 0, 0, 1
    in_array = as_lines = False
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        number, counted = number + text.count("\n", counted, position), position
        if not as_lines and text[position] == ("]" if in_array else "["):
            in_array, position = not in_array, position + 1
            continue
        where = f"{name}, line {number}"
        try:
            value, position = decode(text, position)
        except json.JSONDecodeError as error:
            # A line that is cut short is only noticed on the next, unless the object is meant to span lines.
            spans = not text[position : text.find("\n", position)].strip("{ \t")
            column = f" at column {error.colno}" if spans or error.lineno == number else ""
            problem = error.msg.removesuffix(" at").removesuffix(" starting") if column else "it is cut short"
            raise InputError(f"{name}, line {error.lineno if spans else number}: not JSON: {problem}{column}") from None
        except RecursionError:
            raise InputError(f"{where}: nested deeper than the limit of 100") from None
        except ValueError as error:
            raise InputError(f"{where}: {str(error).partition(';')[0]}") from None
        as_lines = not in_array  # Among lines, an array is a bad line.
        yield where, value
    if in_array:
        raise InputError(f"{name}, line {number}: the array is not closed; is the file cut short?")


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InputError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return found
