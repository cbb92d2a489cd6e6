"""`redact`, with the built-in rules alone. It is compiled: a Python frame would cost a short message a tenth more."""

from hermes_synapse._core.scanner import redact, set_default
from hermes_synapse.privacy.automata import make_scanner

__all__ = ["redact"]

set_default(lambda: make_scanner({}, ())[0])
redact.__module__ = __name__  # so that a process that unpickles it runs the line above
