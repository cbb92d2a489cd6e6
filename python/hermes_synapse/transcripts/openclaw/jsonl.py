"""Transcripts in JSON Lines: all of them before OpenClaw 2026.7.2, and the archives since."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from hermes_synapse._base.files import read_text, sniff_encoding
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.openclaw.events import Transcript, as_event, live_branch
from hermes_synapse.transcripts.values import as_name, as_object

_SNIFFED = 4096
_SUFFIX = re.compile(r"(?:-topic-[^.]*)?\.(?:jsonl|ndjson).*", re.IGNORECASE | re.DOTALL)


def file_transcripts(
    files: Iterable[Path], index: Path, note: Callable[[str], None], *, named: bool, local: bool
) -> Iterator[Transcript]:
    """`named`: the user chose these very files. `local`: one that `index` does not list is the owner's."""
    keys: dict[str, tuple[str, dict[str, Any]]] = {}
    if index.is_file():
        listed = as_object(text := read_text(index))
        if not listed and text.strip() != "{}":
            raise InputError(f"{index} is not a valid index, so it is unknown whose the transcripts beside it are")
        keys = {
            as_name(as_object(entry).get("sessionId")): (as_name(key), as_object(entry))
            for key, entry in listed.items()
        }
    for file in files:
        session = as_name(_SUFFIX.sub("", file.name))
        key, entry = keys.get(session, ("main" if local else None, {}))
        try:
            status = file.stat()
        except OSError:  # archived by the host since it was listed
            continue
        if not status.st_size:
            continue
        revision = f"{status.st_size} {status.st_mtime_ns} {key!a}"
        yield Transcript(
            session, key, entry, revision, partial(_load, file, note, named), status.st_size, status.st_mtime
        )


def _load(file: Path, note: Callable[[str], None], named: bool) -> list[dict[str, Any]]:
    parsed, cut_short = {}, None
    try:
        with file.open("rb") as stream:
            encoding, mark = sniff_encoding(stream.read(_SNIFFED))
            stream.seek(len(mark))
            # The host may be in the middle of a line, and of a character.
            with io.TextIOWrapper(stream, encoding, "replace") as lines:
                for number, line in enumerate(lines, 1):
                    if line.strip("\ufeff\x1a").strip():
                        parsed[number] = as_event(line.lstrip("\ufeff"))
                        cut_short = None if line.endswith("\n") else number
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    events = [event for event in parsed.values() if "type" in event]
    if parsed and not any(event["type"] in ("session", "message") for event in events):
        if named:
            raise InputError(f"{file} is not an OpenClaw transcript, which has a JSON event on each line")
        note(f"left out {file}, which is not an OpenClaw transcript")
        return []
    if damaged := [number for number, event in parsed.items() if not event and number != cut_short]:
        note(f"{file}: skipped {len(damaged)} line(s) that are not JSON objects, first line {damaged[0]}")
    return live_branch(events)
