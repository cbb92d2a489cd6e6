"""Reads a JSON5 text, and changes one value while every other character stays. Plain JSON stays plain JSON."""

import json
import re
from typing import Any, NamedTuple

from hermes_synapse.errors import InputError

Keys = tuple[str, ...]

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_LINE_COMMENT = re.compile(r"(?:[ \t]*//[^\n]*)?")
_INDENT = re.compile(r"[ \t]*")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)
_NAME = re.compile(r"(?:[\w$]|\\u[0-9a-fA-F]{4})+")
_SCALAR = re.compile(r"true|false|null|[+-]?(?:Infinity|NaN|0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None}


class _Node(NamedTuple):
    start: int
    end: int
    value: Any
    members: list["_Member"]


class _Member(NamedTuple):
    name: str
    start: int
    node: _Node
    comma: int | None


class Json5Text:
    """`text` holds a value, or nothing but comments. `name` names it in errors."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self._name = text, name
        try:
            start = self._skip(0)
            self._root = self._parse(start) if start < len(text) else _Node(start, start, {}, [])
        except RecursionError:
            raise InputError(f"{name} is nested too deeply") from None
        if (end := self._skip(self._root.end)) < len(text):
            raise self._invalid(end)

    def get(self, keys: Keys) -> Any:
        """The value under `keys`, or None."""
        path = self._path(keys)
        return path[-1].value if len(path) > len(keys) else None

    def with_value(self, keys: Keys, value: object) -> "Json5Text":
        path, text = self._path(keys), self.text
        if self._root.start == len(text):
            ended = text if text.endswith("\n") or not text else f"{text}\n"
            return Json5Text(ended + "{}\n", self._name).with_value(keys, value)
        node, missing = path[-1], keys[len(path) - 1 :]
        margin = self._margin(node.start)
        if not missing:
            return Json5Text(text[: node.start] + _spelt(value, margin) + text[node.end :], self._name)
        for key in reversed(missing[1:]):
            value = {key: value}
        inner = max(margin + "  ", self._margin(node.members[0].start) if node.members else "", key=len)
        # In first place, where no other member needs a new comma and no comment is parted from its line.
        at = _end(_LINE_COMMENT, text, node.start + 1)
        tail = "," if node.members else f"\n{margin}" if at == node.end - 1 else ""
        member = f"\n{inner}{json.dumps(missing[0])}: {_spelt(value, inner)}{tail}"
        return Json5Text(text[:at] + member + text[at:], self._name)

    def without(self, keys: Keys) -> "Json5Text":
        """Without that member, and without the objects around it that then hold nothing, not even a comment."""
        path, text = self._path(keys), self.text
        if len(path) <= len(keys):
            return self
        parent = path[-2]
        place, member = next((n, member) for n, member in enumerate(parent.members) if member.node is path[-1])
        before, after = text[: member.start], text[member.node.end :]
        if member.comma is not None:
            after = text[member.node.end : member.comma] + text[member.comma + 1 :]
        elif place and (comma := parent.members[place - 1].comma):
            before = before[:comma] + before[comma + 1 :]
        # The line break in front may be what ends a comment.
        if after.startswith("\n") or "//" not in before.rstrip().rpartition("\n")[2]:
            before = before.rstrip()
        if len(before) == parent.start + 1 and after.lstrip().startswith("}"):
            edited = Json5Text(before + after.lstrip(), self._name)
            return edited.without(keys[:-1]) if len(keys) > 1 else edited
        return Json5Text(before + after, self._name).without(keys)  # A name may occur twice.

    def _path(self, keys: Keys) -> list[_Node]:
        """The root, and the node of each key as far as they exist."""
        path = [self._root]
        for depth, key in enumerate(keys):
            if not isinstance(path[-1].value, dict):
                raise InputError(f"{self._name}: {'.'.join(keys[:depth]) or 'it'} must be an object")
            if not (found := [member.node for member in path[-1].members if member.name == key]):
                break
            path.append(found[-1])
        return path

    def _parse(self, start: int) -> _Node:
        if self.text.startswith(("{", "["), start):
            return self._parse_members(start)
        if found := _STRING.match(self.text, start):
            return _Node(start, found.end(), _unescaped(found[0][1:-1]), [])
        if found := _SCALAR.match(self.text, start):
            return _Node(start, found.end(), _scalar(found[0]), [])
        raise self._invalid(start)

    def _parse_members(self, start: int) -> _Node:
        text, members, at = self.text, [], self._skip(start + 1)
        named = text[start] == "{"
        close = "}" if named else "]"
        while not text.startswith(close, at):
            name, value_start = self._parse_name(at) if named else ("", at)
            node = self._parse(value_start)
            after = self._skip(node.end)
            if not text.startswith((",", close), after):
                raise self._invalid(after)
            comma = after if text[after] == "," else None
            members.append(_Member(name, at, node, comma))
            at = after if comma is None else self._skip(comma + 1)
        values = {each.name: each.node.value for each in members} if named else [each.node.value for each in members]
        return _Node(start, at + 1, values, members)

    def _parse_name(self, start: int) -> tuple[str, int]:
        """A member's name, and where its value starts."""
        found = _STRING.match(self.text, start) or _NAME.match(self.text, start)
        if not found or not self.text.startswith(":", colon := self._skip(found.end())):
            raise self._invalid(start)
        return _unescaped(found[0][1:-1] if found.re is _STRING else found[0]), self._skip(colon + 1)

    def _skip(self, at: int) -> int:
        return _end(_GAP, self.text, at)

    def _margin(self, at: int) -> str:
        line = self.text.rfind("\n", 0, at) + 1
        return self.text[line : _end(_INDENT, self.text, line)]

    def _invalid(self, at: int) -> InputError:
        line = self.text.count("\n", 0, at) + 1  # Its text is not quoted, since it may hold a key.
        return InputError(f"{self._name}, line {line}: not valid JSON5")


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _scalar(word: str) -> object:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if "x" in word.lower():
        return int(word, 16)
    number = float(word)
    return int(number) if number.is_integer() else number


def _spelt(value: object, margin: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{margin}")


def _unescaped(text: str) -> str:
    text = _ESCAPE.sub(lambda it: _ESCAPED.get(it[3], it[3]) if it[3] else chr(int(it[1] or it[2], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of a pair
