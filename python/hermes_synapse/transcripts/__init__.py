"""Read-only readers of what Hermes Agent and OpenClaw keep on disk.

Text comes out as the host stored it, secrets included: callers send it through `privacy` before any other use.
"""

from hermes_synapse.transcripts.locate import open_home, open_source
from hermes_synapse.transcripts.model import UNDATED, Curated, Origin, Request, ToolCall, Turn
from hermes_synapse.transcripts.source import Source

__all__ = ["UNDATED", "Curated", "Origin", "Request", "Source", "ToolCall", "Turn", "open_home", "open_source"]
