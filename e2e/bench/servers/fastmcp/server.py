"""Serves add(a, b) with the Python SDK's FastMCP: on stdio, or with `-http ADDR`."""

import sys

from mcp.server.fastmcp import FastMCP

# At the default level it logs a line for each request, which no other server here does.
server = FastMCP("fastmcp", log_level="WARNING")


@server.tool(structured_output=False)
def add(a: float, b: float) -> str:
    """Add two numbers."""
    return f"{a + b:.15g}"


if sys.argv[1:2] == ["-http"]:
    host, port = sys.argv[2].split(":")
    server.settings.host, server.settings.port = host, int(port)
    server.run("streamable-http")
else:
    server.run()
