"""The places that a message can go to."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from hermes_synapse._base.files import sniff_encoding
from hermes_synapse.cron.delivery.http import DeliveryError, Patience, post

TELEGRAM_LIMIT = 4096
"""The most that one message holds, in UTF-16 code units."""


class Target(Protocol):
    @property
    def chat(self) -> str | None:
        """The chat whose members read what is sent, such as `telegram:-100200`. None for a place of the owner's."""

    def send(self, text: str) -> None:
        """Deliver all of `text`, or raise DeliveryError."""


class Stdout:
    chat = None

    def send(self, text: str) -> None:
        try:
            sys.stdout.write(f"{text}\n")
            sys.stdout.flush()
        except OSError as error:
            raise DeliveryError(f"cannot write to stdout: {error.strerror}") from None


@dataclass(frozen=True)
class File:
    """Appends each message and a blank line, in the encoding and line ends that the file has."""

    path: Path
    chat: str | None = None

    def send(self, text: str) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            data = self._encoded(f"{text}\n\n")
            with open(self.path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(data)
        except OSError as error:
            raise DeliveryError(f"cannot write {self.path}: {error.strerror}") from None

    def _encoded(self, text: str) -> bytes:
        head = tail = b""
        if self.path.is_file():  # Reading from a pipe would wait.
            with suppress(PermissionError), self.path.open("rb") as file:
                head = file.read(4096)
                file.seek(max(file.seek(0, os.SEEK_END) - 4, 0))
                tail = file.read()
        encoding, mark = sniff_encoding(head)
        if head != mark and not tail.endswith("\n".encode(encoding)):
            text = f"\n{text}"
        if head.decode(encoding, "ignore").partition("\n")[0].endswith("\r"):
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        return text.encode(encoding, "replace")


@dataclass(frozen=True)
class Webhook:
    """Posts `{key: text}`."""

    name: str
    url: str = field(repr=False)
    token: str = field(repr=False)
    key: str
    patience: Patience
    chat: str | None = None

    def send(self, text: str) -> None:
        # A retry after a lost answer repeats the message; the key lets the receiver drop the repeat.
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if problem := post(self.url, {self.key: text}, headers, self.patience).problem:
            raise DeliveryError(f"cannot deliver to {self.name}: {problem}")


@dataclass(frozen=True)
class Telegram:
    """Sends through the Bot API, in as many messages as the text needs."""

    base_url: str
    token: str = field(repr=False)
    chat_id: str
    thread_id: int | None
    patience: Patience

    @property
    def chat(self) -> str:
        return f"telegram:{self.chat_id}"

    def send(self, text: str) -> None:
        # With no parse_mode nothing is markup, so no `_`, `*` or `<` can be refused, lost or made into a link.
        common: dict[str, object] = {"chat_id": self.chat_id, "link_preview_options": {"is_disabled": True}}
        if self.thread_id is not None:
            common["message_thread_id"] = self.thread_id
        parts = list(split_message(text, TELEGRAM_LIMIT))
        for sent, part in enumerate(parts):
            answer = post(f"{self.base_url}/bot{self.token}/sendMessage", {**common, "text": part}, {}, self.patience)
            if answer.body.get("ok") is not True:
                reason = str(answer.body.get("description", "")).replace(self.token, "[token]")[:200]
                progress = f"{sent} of {len(parts)} parts arrived" if sent else ""
                details = (answer.problem or "not an answer of the Bot API", reason, progress)
                raise DeliveryError(f"cannot deliver to Telegram: {'; '.join(filter(None, details))}")


def split_message(text: str, limit: int) -> Iterator[str]:
    """Parts of at most `limit` UTF-16 code units, cut at a paragraph, line or word where one is near. None is blank."""
    start = 0
    while start < len(text):
        # Decoding drops the half of a pair that the cut may leave.
        units = text[start : start + limit].encode("utf-16-le", "replace")[: 2 * limit]
        part = units.decode("utf-16-le", "ignore")
        if start + len(part) < len(text):
            ends = (part.rfind(gap, len(part) // 2) + 1 for gap in ("\n\n", "\n", "。", " "))
            part = part[: next(filter(None, ends), len(part))]
        start += len(part)
        if part.strip():
            yield part
