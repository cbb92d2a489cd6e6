"""Reads the filter's example files, making up each secret at run time so that none is in the repository."""

import base64
import random
import re
import string
import uuid
from pathlib import Path

_AN = string.ascii_letters + string.digits
_ALPHABETS = {
    "an": _AN,
    "url64": _AN + "-_",
    "b64": _AN + "+/",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "digits": string.digits,
}
_FIELD = re.compile(rf"\{{({'|'.join(_ALPHABETS)}|pw|uuid|jwt|basic|begin|end)(?::([\w ]+))?\}}")


def fill(template, rng):
    """`template` with a made-up value for each {alphabet:length}, {pw}, {uuid}, {jwt}, {basic} and {begin:LABEL}."""

    def value(field):
        name, argument = field.groups()
        if name in _ALPHABETS:
            return "".join(rng.choices(_ALPHABETS[name], k=int(argument)))
        if name in ("begin", "end"):
            return f"-----{name.upper()} {argument}-----"
        if name == "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        if name == "jwt":
            return fill("eyJ{url64:20}.eyJ{url64:60}.{url64:43}", rng)
        if name == "basic":
            return base64.b64encode(fill("admin:{pw}", rng).encode()).decode()
        shapes = ["Falcon{digits:4}", "tiger{digits:2}!", "x{an:5}#{an:4}{digits:1}", "P@ss{digits:3}w{an:3}"]
        return fill(rng.choice(shapes), rng)

    return _FIELD.sub(value, template).replace("⏎", "\n")


def templates(name):
    lines = (Path(__file__).parents[1] / "privacy" / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def example(template, seed=0):
    """The text, and the (start, end) of each part that the template marks with ⟦ and ⟧."""
    text, spans = "", []
    for index, part in enumerate(re.split("[⟦⟧]", fill(template, random.Random(f"{seed}{template}")))):
        if index % 2:
            spans.append((len(text), len(text) + len(part)))
        text += part
    return text, spans
