"""Reading text files as people save them, and writing our own safely.

Never use these on a live SQLite database: opening and closing it drops this process's locks on it.
"""

import codecs
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from hermes_synapse.errors import InputError, StorageError

StrPath = str | os.PathLike[str]
T = TypeVar("T")

_PAUSES = (0.001, 0.004, 0.015, 0.03, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3, 0.5, 0.5) if sys.platform == "win32" else ()

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def user_path(path: StrPath) -> Path:
    """`path` with a leading `~` expanded. As in a shell, `~name` stays if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises RuntimeError then)


def sniff_encoding(head: bytes) -> tuple[str, bytes]:
    """The encoding of a file that begins with `head`, and its byte-order mark (empty if it has none)."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, mark
    # UTF-16 without a mark: ASCII characters leave NULs in every other byte, and next to none in the rest.
    sample = head[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 8 > len(sample) >= 4 and min(even, odd) * 8 < max(even, odd):
        return ("utf-16-le" if odd > even else "utf-16-be"), b""
    return "utf-8", b""


def decode_text(data: bytes, name: str) -> str:
    """The text of a file, with `\\n` line ends and no byte-order mark. `name` names the file in an error."""
    encoding, mark = sniff_encoding(data)
    data = data[len(mark) :]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        # Windows-1252 and GBK cannot be told apart with certainty, and a wrong guess would corrupt the text.
        line = data[: error.start].decode(encoding).count("\n") + 1
        raise InputError(f"{name}, line {line}: not valid {encoding.upper()}; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def once_free(action: Callable[[], T]) -> T:
    """Open, replace or delete a file. Windows refuses while another program, such as a virus scanner, has it open."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def read_text(path: StrPath) -> str:
    """`decode_text` of the file at `path`."""
    try:
        data = once_free(Path(path).read_bytes)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return decode_text(data, os.fspath(path))


def parse_json(text: str, name: StrPath, **options: Any) -> Any:
    """The JSON value in `text`, the content of the file `name`. `options` are those of `json.loads`."""
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} is nested too deeply, or holds a number that is too long") from None


def write_private(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace `path` with a file of mode 0600. A crash leaves either the old content or the new."""
    # Not `tempfile`, which on Windows tries two thousand million names in a folder that it may not write to.
    draft = path.parent / f".synapse-{os.urandom(8).hex()}.tmp"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            once_free(lambda: draft.replace(path))
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
