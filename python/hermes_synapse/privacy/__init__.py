"""The secret filter. Everything that the package stores, briefs, traces or logs goes through `door()` first."""

from hermes_synapse.privacy.redactor import Finding, Redactor, redact
from hermes_synapse.privacy.settings import door

__all__ = ["Finding", "Redactor", "door", "redact"]
