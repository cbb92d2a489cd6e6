"""Where saves are kept: numbered records under a name, in memory or as files."""

import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from hermes_synapse._base.files import once_free, write_private
from hermes_synapse._base.locks import file_lock
from hermes_synapse.errors import StorageError


def key_for(name: str) -> str:
    """A folder name for any text. The hash keeps names apart on file systems that ignore case."""
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:16]
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower()[:40]).strip('-') or 'x'}-{digest}"


class MemoryShelf:
    def __init__(self) -> None:
        self._records: dict[str, dict[int, bytes]] = {}
        self._lock = threading.Lock()

    def locked(self) -> AbstractContextManager[object]:
        return self._lock

    def keys(self) -> list[str]:
        return list(self._records)

    def numbers(self, key: str) -> list[int]:
        return list(self._records.get(key, ()))

    def read(self, key: str, number: int) -> bytes:
        return self._records[key][number]

    def write(self, key: str, number: int, record: bytes) -> None:
        self._records.setdefault(key, {})[number] = record

    def remove(self, key: str) -> None:
        self._records.pop(key, None)

    def describe(self, key: str, number: int) -> str:
        return f"save {number} of {key}"


class FolderShelf:
    """A folder for each name and a file for each save. A file appears whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        with file_lock(self._folder / ".lock"):
            yield

    def keys(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*-*") if path.is_dir())

    def numbers(self, key: str) -> list[int]:
        return sorted(int(path.stem) for path in (self._folder / key).glob("*.json") if path.stem.isdecimal())

    def read(self, key: str, number: int) -> bytes:
        try:
            return once_free(self._path(key, number).read_bytes)
        except OSError as error:
            raise StorageError(f"cannot read {self._path(key, number)}: {error.strerror}") from None

    def write(self, key: str, number: int, record: bytes) -> None:
        write_private(self._path(key, number), record)

    def remove(self, key: str) -> None:
        folder = self._folder / key
        try:
            # Newest first, so that whatever an interruption leaves can still be restored.
            for path in sorted(folder.iterdir(), reverse=True):
                once_free(path.unlink)
            folder.rmdir()
        except OSError as error:
            raise StorageError(f"cannot remove {folder}: {error.strerror}") from None

    def describe(self, key: str, number: int) -> str:
        return str(self._path(key, number))

    def _path(self, key: str, number: int) -> Path:
        return self._folder / key / f"{number:06}.json"
