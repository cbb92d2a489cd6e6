"""The MCP server: `toolbox` decides what a client may do, and `server` speaks the protocol."""
