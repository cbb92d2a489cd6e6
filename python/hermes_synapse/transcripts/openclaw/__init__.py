"""OpenClaw's SQLite and JSON Lines transcripts."""

from hermes_synapse.transcripts.openclaw.agent import (
    fellow_agents,
    is_transcript,
    open_database,
    open_folder,
    open_transcript,
)

__all__ = ["fellow_agents", "is_transcript", "open_database", "open_folder", "open_transcript"]
