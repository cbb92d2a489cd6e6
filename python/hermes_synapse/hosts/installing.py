"""What installers share: changes that can be named before they are made, and edits to people's settings files."""

import os
import re
import stat
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hermes_synapse._base.files import read_text, sniff_encoding, write_private
from hermes_synapse._base.settings import setting_name
from hermes_synapse.config import LOCAL_PEER, SETTINGS_FILE, identities, parse_peer
from hermes_synapse.errors import StorageError
from hermes_synapse.hosts.yaml_edits import Keys, YamlText


class Change(NamedTuple):
    what: str
    """An imperative, such as `write /a/file`."""
    make: Callable[[], object]


def text_of(file: Path) -> str:
    """A file that does not exist reads as empty."""
    return read_text(file) if file.exists() else ""


def read_yaml(file: Path) -> YamlText:
    return YamlText(text_of(file), os.fspath(file))


def set_in_yaml(file: Path, values: Mapping[Keys, object]) -> Change | None:
    """Give these settings these values, and leave every other line as it is. None if they have them already."""
    document = old = read_yaml(file)
    due = {keys: value for keys, value in values.items() if document.get(keys) != value}
    for keys, value in due.items():
        document = document.with_value(keys, value)
    names = " and ".join(".".join(keys) for keys in due)
    return Change(f"set {names} in {file}", lambda: rewrite(file, old.text, document.text)) if due else None


def link_and_persist(home: Path, owners: Iterable[str]) -> Change | None:
    """Add `owners` to the identities in the home's `synapse.yaml`, and switch persistence on."""
    file = home / SETTINGS_FILE
    document = read_yaml(file)
    spelt = {setting_name(key): key for key in document.get(()) or {}}
    owner, persistence = ((spelt.get(name, name),) for name in ("owner", "persistence"))
    linked = identities(saved := document.get(owner))
    known = {LOCAL_PEER, *map(parse_peer, linked)}
    new = [peer for peer in dict.fromkeys(owners) if peer not in known]
    kept = saved if isinstance(saved, list) else linked
    return set_in_yaml(file, {**({owner: [*kept, *new]} if new else {}), persistence: True})


def rewrite(file: Path, old: str, new: str) -> None:
    """Turn a user's file from the text `old` into `new`, atomically.

    Its encoding, mode and owner stay, and so do the end of each line and any link to it.
    """
    file = Path(os.path.realpath(file))
    if text_of(file) != old:  # The host writes it too, and a question may have waited long for its answer.
        raise StorageError(f"{file} was changed meanwhile, and is left as it is; run this again")
    if not file.exists():
        write_private(file, new.encode())
        return
    saved, status = file.read_bytes(), file.stat()
    encoding, mark = sniff_encoding(saved)
    write_private(file, mark + _with_line_ends(new, saved[len(mark) :].decode(encoding)).encode(encoding))
    if sys.platform != "win32":
        with suppress(PermissionError):  # Only root can, and under `sudo` the host would lose its file.
            os.chown(file, status.st_uid, status.st_gid)
    file.chmod(stat.S_IMODE(status.st_mode))


def _with_line_ends(text: str, saved: str) -> str:
    """A line that `saved` has keeps its end, and a new one gets the commonest."""
    parts = re.split(r"(\r\n?|\n)", saved)
    usual = max(Counter(parts[1::2]).most_common(1), default=("\n",))[0]
    ends: dict[str, deque[str]] = defaultdict(deque)
    for line, end in zip(parts[::2], parts[1::2], strict=False):
        ends[line].append(end)
    *lines, last = text.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else usual) for line in lines) + last
