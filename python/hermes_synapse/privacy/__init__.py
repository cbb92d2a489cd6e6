"""The secret filter. Everything that the package stores, briefs, traces or logs goes through `door()` first."""

from typing import TYPE_CHECKING

from hermes_synapse.privacy.redactor import Finding, Redactor
from hermes_synapse.privacy.settings import door

if TYPE_CHECKING:
    from hermes_synapse.privacy.default import redact
else:  # The build imports this package to run its compiler before there is a core.

    def __getattr__(name: str) -> object:
        if name != "redact":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hermes_synapse.privacy.default import redact

        globals()[name] = redact
        return redact


__all__ = ["Finding", "Redactor", "door", "redact"]
