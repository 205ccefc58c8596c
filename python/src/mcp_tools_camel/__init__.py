"""The tools of an mcp-tools server as plain CAMEL function tools.

    with Server.stdio("tools.yaml") as server:
        agent = ChatAgent(model=model, tools=camel_tools(server))

The server supplies the schemas and decides every call. This package only carries calls and
answers, so nothing in it can approve one.
"""

from ._errors import IntegrationError, ToolFailed, ToolUsageError
from ._server import Server
from ._tools import camel_tool, camel_tools, openai_tool_schema

__all__ = [
    "IntegrationError",
    "Server",
    "ToolFailed",
    "ToolUsageError",
    "camel_tool",
    "camel_tools",
    "openai_tool_schema",
]
