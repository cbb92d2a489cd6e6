"""Checks what callers hand to `Memory`."""

import json
import math
import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.memory.facts import claims
from hermes_synapse.memory.facts.model import Draft
from hermes_synapse.memory.parts import Parts
from hermes_synapse.text.fence import is_ours

_MARKER = re.compile(r"\[REDACTED:([^\]]{1,100})\]")
_NAME_CHARACTERS = 1024
_MOST_ROWS = 1 << 40


def text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a str, not {type(value).__name__}")
    return value


def name(value: object, what: str) -> str:
    """An identifier. A platform's numeric id is as good as its digits."""
    given = str(value) if type(value) is int else text(value, what)
    if len(given) > _NAME_CHARACTERS:
        raise LimitError(f"{what} is over the limit of {_NAME_CHARACTERS:,} characters")
    if not given or given != given.encode(errors="replace").decode():
        raise InputError(f"{what} must be valid Unicode, and not empty")
    return given


def count(value: Any, what: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise InputError(f"{what} must be a whole number from 0 up, not {value!r}")
    return min(int(value), _MOST_ROWS)


def number(value: object, what: str, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise InputError(
            f"{what} must be a number from 0 {'up' if most == math.inf else f'to {most:g}'}, not {value!r}"
        )
    return float(value)


def one_of(value: str | None, what: str, choices: Iterable[str]) -> str | None:
    if value is not None and value not in (choices := tuple(choices)):
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
    return value


def tags(value: Iterable[str]) -> tuple[str, ...]:
    given = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(text(tag, "a tag") for tag in given)


def filters(parts: Parts, domain: str | None, category: str | None) -> dict[str, object]:
    """The values that a fact's columns must have. None allows any."""
    return {
        "domain": one_of(domain, "domain", parts.lexicon.domains),
        "category": None if category is None else parts.clean(text(category, "category")),
    }


def days_ago(days: float | None) -> float | None:
    return None if days is None else time.time() - number(days, "days") * 86400


def redacted_draft(parts: Parts, fact: str, given: Draft) -> tuple[Draft, tuple[str, ...]]:
    """`given` with the claims of `fact` and all its free text checked and redacted, and the kinds that were removed."""
    if not text(fact, "a fact").strip():
        raise InputError("a fact must not be empty")
    if is_ours(fact):
        raise InputError("this text is context that hermes-synapse itself wrote, and is never stored as a fact")
    one_of(given.target, "target", ("user", "memory"))
    labels = {"kind": given.kind, "category": given.category, "context": given.context}
    before = [fact, *(text(value, what) for what, value in labels.items() if value is not None)]
    before += [*given.tags, _json(given.metadata)]
    if sum(map(len, before)) - len("{}") > (limit := parts.settings.fact_chars):
        raise LimitError(f"a fact with its details is over the limit of {limit:,} characters (memory.fact_chars)")
    cleaned: dict[str, Any] = {what: value and parts.clean(value) for what, value in labels.items()}
    draft = replace(
        given,
        claims=claims.claims_of(parts.clean(fact).strip()),
        confidence=number(given.confidence, "confidence", 1),
        tags=tuple(dict.fromkeys(map(parts.clean, given.tags))),
        metadata=redacted_metadata(parts, given.metadata),
        **cleaned,
    )
    after = [draft.claims[0].text, *filter(None, cleaned.values()), *draft.tags, _json(draft.metadata)]
    return draft, tuple(Counter(_MARKER.findall(" ".join(after))) - Counter(_MARKER.findall(" ".join(before))))


def redacted_metadata(parts: Parts, metadata: object) -> dict[str, Any]:
    return dict(parts.redactor.redact_data(json.loads(_json(metadata))))


def _json(metadata: object) -> str:
    if not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a mapping, not {type(metadata).__name__}")
    try:
        return json.dumps(dict(metadata), ensure_ascii=False, allow_nan=False)
    except RecursionError:
        raise LimitError("metadata is nested deeper than the limit of 100") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"metadata must hold JSON values only: {error}") from None
