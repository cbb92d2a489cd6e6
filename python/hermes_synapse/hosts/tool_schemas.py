"""What a model is told of the memory tools. A host reads this as it starts, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hermes_synapse.errors import InputError


class Tool(NamedTuple):
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    writes: bool = False


def _object(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _number(description: str, least: int, most: int) -> dict[str, Any]:
    return {"type": "integer", "description": description, "minimum": least, "maximum": most}


TOOLS = {
    "brief": Tool(
        "Background for a goal: what is known of the user, earlier exchanges that bear on it, and the latest turns.",
        _object(query=_text("The goal or question."), tokens=_number("The most tokens to return.", 50, 20_000)),
    ),
    "search": Tool(
        "Search what the user said in earlier conversations, and the facts learned from it. Each fact has an id.",
        _object("query", query=_text("Words or a question."), limit=_number("The most results of each kind.", 1, 50)),
    ),
    "remember": Tool(
        "Keep one lasting fact that the user stated or asked you to remember. Secrets are removed from it.",
        _object("text", text=_text("The fact, as one sentence in the user's language.")),
        writes=True,
    ),
    "forget": Tool(
        "Erase a fact for good, when the user asks for that. Search for its id first.",
        _object("id", id=_text("The fact's id.")),
        writes=True,
    ),
    "skills": Tool(
        "The procedure that worked in earlier runs of a similar task. Without a goal, the list of those learned.",
        _object(goal=_text("What you are about to do.")),
    ),
}


def checked(name: str, arguments: Mapping[str, Any] | None) -> dict[str, Any]:
    """The `arguments` that a model gave the tool `name`. Models send null for "none", and numbers as text."""
    schema = TOOLS[name].parameters
    if not isinstance(arguments, Mapping | None):
        raise InputError(f"the arguments of {name} must be an object")
    given = {key: value for key, value in (arguments or {}).items() if value is not None}
    if missing := [key for key in schema["required"] if key not in given]:
        raise InputError(f"{name} needs the argument {missing[0]}")
    for key, value in given.items():
        if (rule := schema["properties"].get(key)) is None:
            raise InputError(f"{name} has no argument {key!r}; it has {', '.join(schema['properties'])}")
        if rule["type"] == "string":
            if not isinstance(value, str):
                raise InputError(f"{key} must be text")
        elif (digits := str(value).removesuffix(".0")[:10]).isdecimal() and (
            rule["minimum"] <= int(digits) <= rule["maximum"]
        ):
            given[key] = int(digits)
        else:
            raise InputError(f"{key} must be a whole number from {rule['minimum']} to {rule['maximum']}")
    return given
