"""CAMEL tools whose every call is validated, guarded and, where you say so, approved.

    with guard([FileToolkit()], confirm=["write_*"], approval="terminal") as tools:
        agent = ChatAgent(model=model, tools=tools)

    with Server.stdio("tools.yaml") as server:
        agent = ChatAgent(model=model, tools=camel_tools(server))

An mcp-tools server supplies the schemas and decides every call. This package only carries calls
and answers, so a tool cannot approve one.
"""

from ._errors import IntegrationError, ToolError, ToolFailed, ToolUsageError
from ._guard import GuardedTools, guard
from ._server import Server
from ._tools import camel_tool, camel_tools, openai_tool_schema

__all__ = [
    "GuardedTools",
    "IntegrationError",
    "Server",
    "ToolError",
    "ToolFailed",
    "ToolUsageError",
    "camel_tool",
    "camel_tools",
    "guard",
    "openai_tool_schema",
]
