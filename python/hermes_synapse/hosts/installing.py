"""What installers share: changes that can be named before they are made, and edits to people's settings files."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from hermes_synapse._base.files import read_text, sniff_encoding, write_private
from hermes_synapse._base.settings import convert, setting_name
from hermes_synapse.config import LOCAL_PEER, SETTINGS_FILE, parse_peer
from hermes_synapse.hosts.yaml_edits import Keys, YamlText


class Change(NamedTuple):
    what: str
    """An imperative, such as `write /a/file`."""
    make: Callable[[], object]


def read_yaml(file: Path) -> YamlText:
    """A file that does not exist reads as empty."""
    return YamlText(read_text(file) if file.exists() else "", os.fspath(file))


def set_in_yaml(file: Path, values: Mapping[Keys, object]) -> Change | None:
    """Give these settings these values, and leave every other line as it is. None if they have them already."""
    document = read_yaml(file)
    due = {keys: value for keys, value in values.items() if document.get(keys) != value}
    for keys, value in due.items():
        document = document.with_value(keys, value)
    names = " and ".join(".".join(keys) for keys in due)
    return Change(f"set {names} in {file}", lambda: rewrite(file, document.text)) if due else None


def link_and_persist(home: Path, owners: Iterable[str]) -> Change | None:
    """Add `owners` to the identities in the home's `synapse.yaml`, and switch persistence on."""
    file = home / SETTINGS_FILE
    document = read_yaml(file)
    spelt = {setting_name(key): key for key in document.get(()) or {}}
    owner, persistence = ((spelt.get(name, name),) for name in ("owner", "persistence"))
    linked = convert(tuple[str, ...], document.get(owner) or [], f"{file}: owner")
    known = {LOCAL_PEER, *map(parse_peer, linked)}
    new = [peer for peer in dict.fromkeys(owners) if peer not in known]
    return set_in_yaml(file, {**({owner: [*linked, *new]} if new else {}), persistence: True})


def rewrite(file: Path, text: str) -> None:
    """Replace a user's file atomically. Its encoding, line ends and mode stay, and so does a link to it."""
    file = Path(os.path.realpath(file))
    if not file.exists():
        write_private(file, text.encode())
        return
    old, mode = file.read_bytes(), stat.S_IMODE(file.stat().st_mode)
    encoding, mark = sniff_encoding(old)
    if "\r\n".encode(encoding) in old:
        text = text.replace("\n", "\r\n")
    write_private(file, mark + text.encode(encoding))
    file.chmod(mode)
