"""Reads YAML with every value as it was written. Its reader knows the type: `007` may be a key, and `1.10` a model."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from hermes_synapse._base.files import StrPath
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from ruamel.yaml.constructor import SafeConstructor

# What comes with a block that was copied from a web page: its fence, and no-break spaces up to each value.
_FENCE = re.compile(r"^```\w*[ ]*$", re.MULTILINE)
_BEFORE_VALUE = re.compile(r"^[- \xa0]*(?:[\w-]+:[ \xa0]+)?", re.MULTILINE)


@cache
def _constructor() -> type["SafeConstructor"]:
    from ruamel.yaml.constructor import SafeConstructor

    class AsWritten(SafeConstructor):
        pass

    for tag in ("bool", "float", "int", "timestamp", "value"):
        AsWritten.add_constructor(f"tag:yaml.org,2002:{tag}", SafeConstructor.construct_yaml_str)
    return AsWritten


def parse_yaml(text: str, name: StrPath) -> dict[Any, Any]:
    """The block of names and values in `text`, the content of the file `name`. A scalar is text or None."""
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import DuplicateKeyError
    from ruamel.yaml.error import YAMLError

    loader = YAML(typ="safe", pure=True)
    loader.Constructor = _constructor()
    text = _FENCE.sub("", text.rstrip("\x1a"))  # DOS's end-of-file byte
    try:
        document = loader.load(_BEFORE_VALUE.sub(lambda found: found[0].replace("\xa0", " "), text))
    except (RecursionError, TypeError):
        raise InputError(f"{name} is nested too deeply, or has a block for a name") from None
    except YAMLError as error:
        # The parser's own message quotes the line, which may hold a key.
        mark, problem = getattr(error, "problem_mark", None), str(getattr(error, "problem", ""))
        cause = ""
        if isinstance(error, DuplicateKeyError):
            cause = "; this name was given before"
        elif "'\\t'" in problem:
            cause = "; indent with spaces, not tabs"
        elif "escape" in problem:
            cause = "; put a path or a pattern with backslashes in 'single quotes'"
        raise InputError(f"{name}{f', line {mark.line + 1}' if mark else ''}: not valid YAML{cause}") from None
    if not isinstance(document, dict | None):
        raise InputError(f"{name} must be a block of names and values")
    return document or {}
