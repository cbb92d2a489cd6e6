"""Checks the messages that a caller hands over, and redacts them, before anything is written."""

import re
import time as clock
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from hermes_synapse._base.times import to_seconds
from hermes_synapse.config import parse_peer
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.memory.messages.model import MessageId
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.fence import is_ours

MESSAGE_BYTES = 16 << 20
_MESSAGES_AT_ONCE, _CHARACTERS_AT_ONCE = 20_000, 8 << 20
_NAME_CHARACTERS = 1024
_YEAR_5000 = 95_617_584_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_PEOPLES_ROLES = ("user", "assistant")


class Thread(NamedTuple):
    session: str
    agent: str
    chat: str


class Voice(NamedTuple):
    peer: str
    agent: str
    chat: str
    role: str
    speaker: str
    in_group: bool
    automated: bool
    certain: bool


@dataclass
class Incoming:
    """Messages by column, because there may be very many. `origins` are positions in `known_origins`."""

    ids: list[MessageId] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    origins: list[int] = field(default_factory=list)
    known_origins: list[tuple[Thread, Voice]] = field(default_factory=list)

    def only(self, positions: Sequence[int]) -> "Incoming":
        columns: tuple[list[Any], ...] = (self.ids, self.texts, self.times, self.origins)
        ids, texts, times, origins = ([column[at] for at in positions] for column in columns)
        return Incoming(ids, texts, times, origins, self.known_origins)


class Reader:
    """Reads the messages of one call. `defaults` stand in for the fields that a message lacks."""

    def __init__(self, redactor: Redactor, defaults: Mapping[str, object]) -> None:
        self._redactor = redactor
        self._defaults = defaults
        self._voices: dict[tuple[object, ...], Voice] = {}
        self._count = 0

    def read(self, messages: Iterator[Mapping[str, Any]]) -> Incoming:
        """The next of `messages`, as many as are worth writing together. None are left when it is empty."""
        batch = Incoming()
        try:
            self._fill(batch, messages)
        except InputError as error:
            raise type(error)(f"message {self._count + len(batch.ids) + 1}: {error}") from None
        self._count += len(batch.ids)
        batch.texts = self._redactor.redact_many(batch.texts)
        return batch

    def _fill(self, batch: Incoming, messages: Iterator[Mapping[str, Any]]) -> None:
        # Each check lets the usual case pass without a call: this loop is a large part of the cost of a bulk load.
        now, room = clock.time(), _CHARACTERS_AT_ONCE
        numbered: dict[tuple[object, ...], int] = {}
        for message in islice(messages, _MESSAGES_AT_ONCE):
            if type(message) is not dict and not isinstance(message, Mapping):
                raise InputError(f"it must be a mapping with a `text`, not {type(message).__name__}")
            get = message.get
            id_, text, time = get("id"), get("text"), get("time")
            if type(text) is not str or len(text) > MESSAGE_BYTES // 4 or not text.isascii():
                text = _text(text)
            if type(id_) is not str or len(id_) > _NAME_CHARACTERS or not id_.isascii():
                id_ = _id(id_)
            if type(time) not in (float, int) or not 0 <= time < _YEAR_5000:  # type: ignore[operator]
                time = now if time is None else to_seconds(time)
            given = (
                get("session"), is_ours(text), get("role"), get("speaker"),
                get("peer"), get("agent"), get("chat"), get("group"), get("automated"), get("certain"),
            )  # fmt: skip
            try:
                origin = numbered.get(given)
            except TypeError:  # A field cannot be hashed, and the checks will say which.
                origin = None
            if origin is None:
                batch.known_origins.append(self._origin(message, given))
                origin = numbered[given] = len(numbered)
            batch.ids.append(id_)
            batch.texts.append(text)
            batch.times.append(time)  # type: ignore[arg-type]
            batch.origins.append(origin)
            if (room := room - len(text)) < 0:
                return

    def _origin(self, message: Mapping[str, Any], given: tuple[Any, ...]) -> tuple[Thread, Voice]:
        try:
            voice = self._voices[given[1:]]
        except (KeyError, TypeError):
            fields = {**self._defaults, **{name: value for name, value in message.items() if value is not None}}
            if fields["agent"] == "":
                fields["agent"] = self._defaults["agent"]
            voice = self._voices[given[1:]] = self._voice(fields, ours=given[1])
        return Thread(_name(given[0], "session"), voice.agent, voice.chat), voice

    def _voice(self, fields: Mapping[str, object], *, ours: bool) -> Voice:
        peer = parse_peer(_name(fields["peer"], "peer"))
        role = _name(fields.get("role"), "role").strip().lower() or "user"
        if not (agent := _name(fields["agent"], "agent")):
            raise InputError("its agent must not be empty")
        return Voice(
            peer=peer,
            agent=agent,
            chat=_name(fields.get("chat"), "chat") or peer,
            role=role,
            speaker=self._redactor.redact(_name(fields.get("speaker"), "speaker")),
            in_group=_flag(fields.get("group", False), "group"),
            automated=_flag(fields.get("automated", False), "automated") or ours or role not in _PEOPLES_ROLES,
            certain=_flag(fields.get("certain", True), "certain"),
        )


def is_too_long(text: str) -> bool:
    """Whether it is over the limit for one message."""
    if len(text) > MESSAGE_BYTES:
        return True
    return len(text) > MESSAGE_BYTES // 4 and len(text.encode(errors="surrogatepass")) > MESSAGE_BYTES


def stored_session(session: object) -> str:
    """The name under which messages that were given this session are stored."""
    if session is None:
        raise InputError("session must be a str, not None")
    with _of_a_message():
        return _name(session, "session")


def stored_ids(ids: Iterable[object]) -> set[MessageId]:
    """The ids under which messages that were given these are stored."""
    with _of_a_message():
        return {_id(each) for each in ids}


@contextmanager
def _of_a_message() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"no message can be named so: {error}") from None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError("it has no `text`" if value is None else f"its text must be a str, not {type(value).__name__}")
    try:
        size = len(value) if len(value) > MESSAGE_BYTES else len(value.encode())
    except UnicodeEncodeError:
        # Half an emoji, as left by cutting UTF-16, cannot be stored; whole pairs are joined.
        return _text(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if size > MESSAGE_BYTES:
        raise LimitError(f"its text is over the limit of {MESSAGE_BYTES >> 20} MiB for one message")
    return value


def _id(value: object) -> MessageId:
    if value is None:
        return uuid.uuid4().hex
    return value if type(value) is int and value.bit_length() < 64 else _name(value, "id")


def _name(value: object, what: str) -> str:
    if type(value) is str and len(value) <= _NAME_CHARACTERS and value.isascii():
        return value
    if value is None:
        return ""
    if isinstance(value, bool) or not (isinstance(value, str | uuid.UUID) or hasattr(value, "__index__")):
        raise InputError(f"its {what} must be a str or a whole number, not {type(value).__name__}")
    name = value if isinstance(value, str) else str(value)
    if len(name) > _NAME_CHARACTERS:
        raise LimitError(f"its {what} is over the limit of {_NAME_CHARACTERS:,} characters")
    if _SURROGATE.search(name):
        raise InputError(f"its {what} is not valid Unicode")
    return name


def _flag(value: object, what: str) -> bool:
    if value not in (True, False):
        raise InputError(f"its `{what}` must be True or False")
    return bool(value)
