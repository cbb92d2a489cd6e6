"""Setting OpenClaw up to use the MCP server. Its transcripts are read in `transcripts.openclaw`."""
