"""The functions that hand a server's tools to CAMEL."""

from __future__ import annotations

import copy
import difflib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from ._errors import IntegrationError, ToolUsageError
from ._rpc import JSONObject
from ._server import CallOptions, Server

if TYPE_CHECKING:
    from camel.toolkits import FunctionTool

_SUPPORTED = "camel-ai>=0.2.90,<0.3"

Provider = Literal["openai", "anthropic", "gemini"]


def camel_tools(
    server: Server,
    *,
    strict: bool = True,
    timeout: float | None = None,
    provider: Provider = "openai",
    agent: str | None = None,
    media: bool = False,
) -> list[FunctionTool]:
    """Return one FunctionTool for each tool that the server exports.

    provider names the model's maker, for whose rules the schemas are written. For OpenAI,
    strict=False gives the schemas of `mcp-tools export --strict=false`.

    A call waits for its reviewer and its tool however long they take. With a timeout, here or on
    the Server, the model is told `approval-pending` or `tool-running` after that many seconds, and
    its next identical call takes the open one over.

    agent labels the calls for reviewers and the log. With media, the model is shown images.
    """
    check_camel()
    return _tools(server, _schemas(server, strict, provider).values(), timeout, agent, media)


def camel_tool(
    server: Server,
    name: str,
    *,
    strict: bool = True,
    timeout: float | None = None,
    provider: Provider = "openai",
    agent: str | None = None,
    media: bool = False,
) -> FunctionTool:
    """Return the tool with this name. The options are those of `camel_tools`."""
    schema = openai_tool_schema(server, name, strict=strict, provider=provider)
    return _tools(server, [schema], timeout, agent, media)[0]


def openai_tool_schema(
    server: Server, name: str, *, strict: bool = True, provider: Provider = "openai"
) -> dict[str, Any]:
    """Return the Chat Completions entry that CAMEL is given for this tool."""
    check_camel()
    export = _schemas(server, strict, provider)
    if name not in export:
        near = difflib.get_close_matches(name, export, n=1)
        hint = f"did you mean {near[0]!r}?" if near else "`mcp-tools check` lists its tools"
        raise ToolUsageError(f"the server exports no tool {name!r}; {hint}")
    return copy.deepcopy(export[name])


def _schemas(server: Server, strict: bool, provider: Provider) -> dict[str, JSONObject]:
    """Return the export by name, in OpenAI's form, which CAMEL takes for every provider."""
    if provider == "openai":
        entries = server._export("strict" if strict else "loose")
    elif provider in ("anthropic", "gemini"):
        entries = [_as_chat_entry(declaration) for declaration in server._export(provider)]
    else:
        raise ToolUsageError(f'provider is "openai", "anthropic" or "gemini", not {provider!r}')
    return {entry["function"]["name"]: entry for entry in entries}


def _as_chat_entry(declaration: JSONObject) -> JSONObject:
    function = {
        "name": declaration["name"],
        "description": declaration["description"],
        "parameters": declaration.get("parameters") or declaration["input_schema"],
        "strict": False,
    }
    return {"type": "function", "function": function}


def _tools(
    server: Server,
    schemas: Iterable[JSONObject],
    timeout: float | None,
    agent: str | None,
    media: bool,
) -> list[FunctionTool]:
    # Imported after the check, so that an unsupported CAMEL is not reported as an ImportError.
    from ._function import MCPToolsToolkit, ServerFunction, ServerTool

    if agent is not None and not (0 < len(agent.encode()) <= 100 and agent.isprintable()):
        raise ToolUsageError("agent is a label of one line, and of 1 to 100 bytes")
    timeout = server._timeout if timeout is None else timeout
    functions = server._parent.functions if server._parent else {}
    toolkits: dict[int, MCPToolsToolkit] = {}
    tools: list[FunctionTool] = []
    for schema in map(copy.deepcopy, schemas):
        name = schema["function"]["name"]
        own = functions.get(name)
        original = own.toolkit if own else None
        if id(original) not in toolkits:
            toolkits[id(original)] = MCPToolsToolkit.standing_for(original)
        options = CallOptions(name, timeout, agent, media, own)
        function = ServerFunction(server, schema, options, toolkits[id(original)])
        tools.append(ServerTool(function, schema))
    return tools


def check_camel() -> None:
    """Raise IntegrationError unless a supported CAMEL can be imported."""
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
