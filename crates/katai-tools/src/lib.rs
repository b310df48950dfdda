//! The table of commands that MCP and the shell share.
