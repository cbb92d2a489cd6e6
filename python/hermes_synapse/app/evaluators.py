"""The evaluator and the examples of `skills evolve`, as the command line names them."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from hermes_synapse._base.files import parse_json, read_text
from hermes_synapse._base.json_records import read_records
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Command, Dispatcher
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.privacy import door
from hermes_synapse.skills.intake import describe_error
from hermes_synapse.skills.model import Evaluator

_FUNCTION = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def read_examples(path: Path) -> list[Any]:
    """The values of a file of JSON lines, or of one JSON list."""
    return [value for _, value in read_records(read_text(path), str(path))]


@contextmanager
def open_evaluator(name: str, timeout: float, config: Config) -> Iterator[Evaluator]:
    """The function `module:function`, or else a command, which is run like an agent's."""
    if found := _FUNCTION.fullmatch(name):
        yield _function(found[1], found[2], config)
        return
    with Dispatcher(None, config=config) as dispatcher:
        dispatcher.worker("evaluator", Command(name))

        def evaluate(text: str, example: Any) -> tuple[float, Any]:
            payload = {"text": text, "example": example}
            return _verdict(dispatcher.submit("evaluator", payload, retries=0, timeout=timeout).result())

        yield evaluate


def _verdict(output: str) -> tuple[float, Any]:
    try:
        answer = parse_json(output, "the evaluator's output")
        return (float(answer["score"]), answer.get("feedback")) if isinstance(answer, dict) else (float(answer), None)
    except (ValueError, TypeError, KeyError):
        raise InputError('the evaluator must print a number, or {"score": NUMBER, "feedback": TEXT}') from None


def _function(module: str, name: str, config: Config) -> Evaluator:
    redact = door(config).redact
    sys.path.append(str(Path.cwd()))  # last, so that a file there cannot stand in for a package that we import later
    try:
        function = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"cannot load the evaluator {module}:{name}: {redact(describe_error(error))}") from None

    def evaluate(text: str, example: Any) -> Any:
        try:
            with redirect_stdout(sys.stderr):  # stdout is for our result
                return function(text, example)
        except Exception as error:
            raise SynapseError(f"the evaluator failed: {redact(describe_error(error))}") from None

    return evaluate
