"""What a model is told of the memory tools. A host reads this as it starts, so it imports nothing heavy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hermes_synapse._base.settings import convert
from hermes_synapse.errors import InputError

_SCALARS = {"integer": int, "number": float, "boolean": bool}


class Tool(NamedTuple):
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    writes: bool

    def checked(self, name: str, arguments: Mapping[str, Any] | None) -> dict[str, Any]:
        """The `arguments` that a model gave this tool. Models send null for "none", and all else as text at times."""
        rules = self.parameters["properties"]
        if not isinstance(arguments, Mapping | None):
            raise InputError(f"the arguments of {name} must be an object")
        given = {key: value for key, value in (arguments or {}).items() if value is not None}
        if missing := [key for key in self.parameters["required"] if key not in given]:
            raise InputError(f"{name} needs the argument {missing[0]}")
        if unknown := [key for key in given if key not in rules]:
            raise InputError(f"{name} has no argument {unknown[0]!r}; it has {', '.join(rules)}")
        return {key: _converted(key, value, rules[key]) for key, value in given.items()}


def tool(description: str, *required: str, writes: bool = False, **properties: dict[str, Any]) -> Tool:
    schema = {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
    return Tool(description, schema, writes)


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def number(description: str, least: int, most: int, kind: str = "integer") -> dict[str, Any]:
    return {"type": kind, "description": description, "minimum": least, "maximum": most}


def _converted(key: str, value: object, rule: Mapping[str, Any]) -> object:
    if rule.get("type") == "string" and not isinstance(value, str):
        raise InputError(f"{key} must be text")
    if (kind := _SCALARS.get(rule.get("type", ""))) is None:
        return value
    converted = value if type(value) is kind else convert(kind, value, key)
    if "minimum" in rule and not rule["minimum"] <= converted <= rule["maximum"]:
        raise InputError(f"{key} must be from {rule['minimum']:,} to {rule['maximum']:,}")
    return converted


TOOLS = {
    "brief": tool(
        "Background for a goal: what is known of the user, earlier exchanges that bear on it, and the latest turns.",
        query=text("The goal or question."),
        tokens=number("The most tokens to return.", 50, 20_000),
    ),
    "search": tool(
        "Search what the user said in earlier conversations, and the facts learned from it. Each fact has an id.",
        "query",
        query=text("Words or a question."),
        limit=number("The most results of each kind.", 1, 50),
    ),
    "remember": tool(
        "Keep one lasting fact that the user stated or asked you to remember. Secrets are removed from it.",
        "text",
        writes=True,
        text=text("The fact, as one sentence in the user's language."),
    ),
    "forget": tool(
        "Erase a fact for good, when the user asks for that. Search for its id first.",
        "id",
        writes=True,
        id=text("The fact's id."),
    ),
    "skills": tool(
        "The procedure that worked in earlier runs of a similar task. Without a goal, the list of those learned.",
        goal=text("What you are about to do."),
    ),
}
