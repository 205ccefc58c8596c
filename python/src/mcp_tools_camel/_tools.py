"""The functions that hand a server's tools to CAMEL."""

from __future__ import annotations

import copy
import difflib
import re
from typing import TYPE_CHECKING, Any

from ._errors import IntegrationError, ToolUsageError
from ._server import Server

if TYPE_CHECKING:
    from camel.toolkits import FunctionTool

_SUPPORTED = "camel-ai>=0.2.90,<0.3"


def camel_tools(
    server: Server, *, strict: bool = True, timeout: float | None = None
) -> list[FunctionTool]:
    """Return one FunctionTool for each tool that the server exports.

    strict=False gives the schemas of `mcp-tools export --strict=false`.

    A call waits for its reviewer and its tool however long they take. With a timeout, here or on
    the Server, the model is told `approval-pending` or `tool-running` after that many seconds, and
    its next identical call takes the open one over.
    """
    _check_camel()
    return [
        camel_tool(server, name, strict=strict, timeout=timeout) for name in server._export(strict)
    ]


def camel_tool(
    server: Server, name: str, *, strict: bool = True, timeout: float | None = None
) -> FunctionTool:
    """Return the tool with this name. The options are those of `camel_tools`."""
    schema = openai_tool_schema(server, name, strict=strict)
    # Imported after the check, so that an unsupported CAMEL is not reported as an ImportError.
    from ._function import ServerFunction, ServerTool

    timeout = server._timeout if timeout is None else timeout
    return ServerTool(ServerFunction(server, schema, timeout), schema)


def openai_tool_schema(server: Server, name: str, *, strict: bool = True) -> dict[str, Any]:
    """Return the Chat Completions entry that CAMEL sends to the model for this tool."""
    _check_camel()
    export = server._export(strict)
    if name not in export:
        near = difflib.get_close_matches(name, export, n=1)
        hint = f"did you mean {near[0]!r}?" if near else "`mcp-tools check` lists its tools"
        raise ToolUsageError(f"the server exports no tool {name!r}; {hint}")
    return copy.deepcopy(export[name])


def _check_camel() -> None:
    advice = f"Run: pip install '{_SUPPORTED}' 'mcp<2'"
    try:
        import camel
        from camel.toolkits import FunctionTool
    except ImportError as error:
        raise IntegrationError(f"cannot import CAMEL: {error}. {advice}") from error
    release = tuple(map(int, re.findall(r"\d+", camel.__version__)[:3]))
    if not (0, 2, 90) <= release < (0, 3):
        raise IntegrationError(f"CAMEL {camel.__version__} is not supported. {advice}")
    if not callable(getattr(FunctionTool, "async_call", None)):
        raise IntegrationError(
            f"CAMEL {camel.__version__} has no FunctionTool.async_call. {advice}"
        )
