"""What each process of a fault run saw, in files that outlive it."""

import json
import os
from pathlib import Path


class Journal:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._offsets: dict[Path, int] = {}

    def add(self, *entries: object) -> None:
        # A file to each process, so that a line torn by a kill is the last of its file.
        with (self._folder / f"{self._name}.{os.getpid()}.jsonl").open("ab") as file:
            file.write("".join(f"{json.dumps(entry)}\n" for entry in entries).encode())

    def news(self) -> list:
        """The entries, of any process, that this object has not returned yet."""
        entries = []
        for path in self._folder.glob(f"{self._name}.*.jsonl"):
            with path.open("rb") as file:
                file.seek(self._offsets.get(path, 0))
                *lines, torn = file.read().split(b"\n")
                self._offsets[path] = file.tell() - len(torn)
            entries += map(json.loads, lines)
        return entries
