"""A shared nervous system for LLM agents: routing, briefs, memory, skills and a secret filter.

The names in `__all__` are the public interface. Each is imported on first use, so importing the package loads no
third-party code, starts no thread and writes nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hermes_synapse.errors import InputError, LimitError, MissingExtraError, StorageError, SynapseError

_HOMES: dict[str, str] = {
    "Router": "router",
    "Dispatcher": "dispatch",
    "RetryAfter": "dispatch",
    "PermanentError": "dispatch",
    "Redactor": "privacy",
    "redact": "privacy",
    "KeywordIndex": "text.keywords",
    "jaccard": "text.keywords",
    "brief": "app.briefs",
    "Memory": "memory",
    "extract_facts": "memory",
    "TopicTracker": "context.topics",
    "Checkpoints": "context.checkpoints",
    "Skills": "skills",
}

__all__ = ["InputError", "LimitError", "MissingExtraError", "StorageError", "SynapseError"]

if not TYPE_CHECKING:  # A type checker must see a misspelt name as an error, not as a lazy attribute.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
