"""Changes one value in a YAML text. Loading and dumping it, even with comments, would respell other lines."""

import json
import re
from typing import Any

from hermes_synapse.errors import InputError

Keys = tuple[str, ...]

_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w-]*", re.ASCII | re.IGNORECASE)


class YamlText:
    """`text` is a block of names and values, or empty. `name` names it in errors."""

    def __init__(self, text: str, name: str) -> None:
        from ruamel.yaml import YAML
        from ruamel.yaml.constructor import SafeConstructor
        from ruamel.yaml.error import YAMLError

        class LastWins(SafeConstructor):
            """Hermes Agent takes a name that occurs twice, as it does when a block was pasted in at the end."""

            def check_mapping_key(self, *_: Any) -> bool:
                return True

        self.text, self._name = text, name
        reader = YAML(typ="safe", pure=True)
        reader.Constructor = LastWins
        try:
            self._data, self._root = reader.load(text), reader.compose(text)
        except (YAMLError, RecursionError, ValueError) as error:
            # The parser's own message quotes the line, which may hold a key.
            mark = getattr(error, "problem_mark", None)
            raise InputError(f"{name}{f', line {mark.line + 1}' if mark else ''}: not valid YAML") from None

    def get(self, keys: Keys) -> Any:
        """The value under `keys`, or None."""
        value = self._data
        for depth, key in enumerate(keys):
            if not isinstance(value, dict | None):
                raise InputError(f"{self._name}: {'.'.join(keys[:depth]) or 'it'} must be a block of names and values")
            value = (value or {}).get(key)
        return value

    def with_value(self, keys: Keys, value: object) -> "YamlText":
        self.get(keys)
        wanted = _updated(self._data, keys, value)
        try:
            edited = YamlText(self._edited(keys, wanted), self._name)
            if repr(_sorted(edited._data)) == repr(_sorted(wanted)):
                return edited
        except (InputError, TypeError, ValueError):
            pass
        # An anchor, for one, would carry the edit to other settings.
        raise InputError(f"cannot change {self._name} safely; set {'.'.join(keys)} to {_flow(value)} there yourself")

    def _edited(self, keys: Keys, wanted: Any) -> str:
        text = self.text if self.text.endswith("\n") or not self.text else self.text + "\n"
        if self._data is None:
            return text + _block(wanted, 0)
        node, colon, old = self._root, 0, self._data
        for key in keys:
            if node.id != "mapping" or node.flow_style:
                break
            pair = next((pair for pair in reversed(node.value) if pair[0].value == key), None)
            if pair is None:
                # The root ends before a closing `...`, and else with the text.
                last = len(text) if node.end_mark.index == len(self.text) else node.end_mark.index
                at = last if node is self._root else text.index("\n", colon) + 1
                return text[:at] + _block({key: wanted[key]}, node.value[0][0].start_mark.column) + text[at:]
            node, colon, old, wanted = pair[1], text.index(":", pair[0].end_mark.index), old[key], wanted[key]
        if node.id == "sequence" and not node.flow_style:
            return _with_items(text, colon, list(zip(node.value, old, strict=True)), wanted)
        if node.id == "scalar" and node.value == "" and not node.style:
            return f"{text[: colon + 1]} {_flow(wanted)}{text[colon + 1 :]}"
        return text[: node.start_mark.index] + _flow(wanted) + text[node.end_mark.index :]


def _with_items(text: str, colon: int, items: list[tuple[Any, object]], wanted: list[object]) -> str:
    """A list with an item on each line, where each may have a comment."""
    lines = [
        (text.rfind("\n", 0, node.start_mark.index) + 1, text.index("\n", _end(node)) + 1, value)
        for node, value in items
    ]
    start, end, _ = lines[-1]
    dash, present = text[start : text.index("-", start)] + "- ", [value for _, value in items]
    text = text[:end] + "".join(f"{dash}{_flow(value)}\n" for value in wanted if value not in present) + text[end:]
    for start, end, value in reversed(lines):
        if value not in wanted:
            text = text[:start] + text[end:]
    return text if wanted else f"{text[: colon + 1]} []{text[colon + 1 :]}"


def _end(node: Any) -> int:
    """Where its last value ends. A block's own end is the start of whatever follows it."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1][1] if node.id == "mapping" else node.value[-1]
    return int(node.end_mark.index)


def _updated(data: Any, keys: Keys, value: object) -> Any:
    return {**(data or {}), keys[0]: _updated((data or {}).get(keys[0]), keys[1:], value)} if keys else value


def _sorted(data: Any) -> Any:
    return sorted((repr(key), _sorted(value)) for key, value in data.items()) if isinstance(data, dict) else data


def _block(values: dict[str, Any], indent: int) -> str:
    return "".join(
        f"{' ' * indent}{key}:"
        + (f"\n{_block(value, indent + 2)}" if isinstance(value, dict) else f" {_flow(value)}\n")
        for key, value in values.items()
    )


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
