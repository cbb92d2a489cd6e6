"""Asking a model without depending on it: its answer counts only as far as the source bears it out."""

import logging
import re
from collections.abc import Callable
from typing import TypeVar

from hermes_synapse.models.errors import ModelError
from hermes_synapse.text.tokens import keywords, query_terms, terms

T = TypeVar("T")

_log = logging.getLogger(__name__)

_NUMBER_OR_ADDRESS = re.compile(r"\d+|\w+://\S+")


def attempt(work: str, ask: Callable[[], T]) -> T | None:
    """The model's answer, or None if it has none and the rules must do the `work`."""
    try:
        return ask()
    except ModelError as error:
        _log.warning("The rules did the %s alone: %s", work, error)
        return None


def listed(answer: object, name: str) -> list[object]:
    """The list `name` of a JSON answer, or nothing if the answer has another shape."""
    items = answer.get(name) if isinstance(answer, dict) else None
    return items if isinstance(items, list) else []


def adds_no_figures(text: str, source: str) -> bool:
    return set(_NUMBER_OR_ADDRESS.findall(text)) <= set(_NUMBER_OR_ADDRESS.findall(source))


def is_grounded(text: str, source: str, share: float) -> bool:
    """Whether `source` has every number and link of `text`, and this share of its keywords in some form."""
    known, words = {*terms(source), *keywords(source)}, keywords(text)
    found = sum(word in known or not known.isdisjoint(query_terms(word)) for word in words)
    return bool(words) and found >= share * len(words) and adds_no_figures(text, source)
