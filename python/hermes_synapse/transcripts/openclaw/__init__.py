"""OpenClaw's SQLite and JSON Lines transcripts."""

from hermes_synapse.transcripts.openclaw.agent import is_transcript, open_database, open_folder, open_transcript

__all__ = ["is_transcript", "open_database", "open_folder", "open_transcript"]
