"""A server's tool in the shape that CAMEL calls."""

from __future__ import annotations

import dataclasses
import inspect
import re
import warnings
from typing import TYPE_CHECKING, Any

from camel.toolkits import FunctionTool
from camel.toolkits.base import RegisteredAgentToolkit

from ._errors import ToolUsageError
from ._guarded import folder_of
from ._rpc import JSONObject
from ._server import CallOptions, Server

if TYPE_CHECKING:
    from camel.agents import ChatAgent

# The methods of ChatAgent that call a tool while its model streams, a few frames above ours.
_STREAMING_CALLERS = ("_execute_tool_from_stream_data", "_aexecute_tool_from_stream_data")
_FRAMES_TO_CALLER = 6


class ServerFunction:
    """The `func` of a tool: `step` calls it, and `astep` awaits its `async_call`.

    `self` is positional-only throughout, because a tool may have a parameter of that name.
    """

    def __init__(
        self, server: Server, schema: JSONObject, options: CallOptions, toolkit: MCPToolsToolkit
    ) -> None:
        self.__name__ = options.name
        self.__doc__ = schema["function"].get("description")
        self.__self__ = toolkit
        toolkit._tool_names.add(options.name)
        self._server = server
        self._schema = schema
        self._options = options

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._refuse_positional(args)
        return self._server._call(_within_agents_limit(self._options), kwargs)

    async def async_call(self, /, *args: Any, **kwargs: Any) -> Any:
        self._refuse_positional(args)
        return await self._server._acall(_within_agents_limit(self._options), kwargs)

    def _refuse_positional(self, args: tuple[Any, ...]) -> None:
        if args:
            raise ToolUsageError(f"{self.__name__} takes keyword arguments only")

    def _in_clone(self, toolkit: MCPToolsToolkit) -> ServerFunction:
        own = self._options.own and self._options.own.in_toolkit(toolkit._original)
        options = dataclasses.replace(self._options, own=own)
        return ServerFunction(self._server, self._schema, options, toolkit)


def _within_agents_limit(options: CallOptions) -> CallOptions:
    """End the wait before a streaming agent's `tool_execution_timeout` does.

    After that time CAMEL drops the answer, but the call goes on, and an approval would have an
    effect that the agent never learns of. CAMEL does not tell a tool of the limit.
    """
    frame = inspect.currentframe()
    for _ in range(_FRAMES_TO_CALLER):
        frame = frame.f_back if frame else None
        if frame and frame.f_code.co_name in _STREAMING_CALLERS:
            if limit := getattr(frame.f_locals.get("self"), "tool_execution_timeout", None):
                sooner = limit - min(1, limit / 4)
                timeout = sooner if options.timeout is None else min(sooner, options.timeout)
                return dataclasses.replace(options, timeout=timeout)
            break
    return options


class ServerTool(FunctionTool):
    """A FunctionTool that leaves the call to its function.

    The base class cannot pass on an argument named `self`, and replaces every exception with one
    that quotes the arguments.
    """

    func: ServerFunction

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.func(*args, **kwargs)

    async def async_call(self, /, *args: Any, **kwargs: Any) -> Any:
        return await self.func.async_call(*args, **kwargs)

    @staticmethod
    def validate_openai_tool_schema(openai_tool_schema: JSONObject) -> None:
        """Accept the schema: the server has checked it, and CAMEL would warn on every step."""


class MCPToolsToolkit(RegisteredAgentToolkit):
    """Keeps tools ServerTools in the clones of their agent, and clones a guarded toolkit with them.

    `ChatAgent.clone` wraps each `func` in a plain FunctionTool. It also clones the toolkit at
    `func.__self__` and shows it the new agent, which is the chance to put the subclass back.
    """

    def __init__(self, original: Any, cloned_from: MCPToolsToolkit | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._original = original
        self._tool_names: set[str] = set()
        self._cloned_from = cloned_from

    @classmethod
    def standing_for(cls, original: Any) -> MCPToolsToolkit:
        """Take the name of a guarded toolkit, if any: a Workforce shows it to its coordinator."""
        named: type[MCPToolsToolkit] = (
            cls if original is None else type(type(original).__name__, (cls,), {})
        )
        return named(original)

    def clone_for_new_session(self, new_session_id: str | None = None) -> MCPToolsToolkit:
        # The plain FunctionTool validates the schema once before it is replaced.
        names = "|".join(sorted(map(re.escape, self._tool_names)))
        message = f"Parameter description is missing for the function '({names})'"
        warnings.filterwarnings("ignore", message, UserWarning)
        clone = getattr(self._original, "clone_for_new_session", None)
        toolkit = clone(new_session_id) if clone else self._original
        if folder_of(toolkit) != folder_of(self._original):
            # Reviewers are shown the original's folder, so calls must land there.
            warnings.warn(
                f"clones share one {type(toolkit).__name__}, since its own clone would work in "
                "another folder; call guard for each agent instead",
                stacklevel=2,
            )
            toolkit = self._original
        return type(self)(toolkit, self)

    def register_agent(self, agent: ChatAgent) -> None:
        if self._cloned_from is None:
            return
        is_new = self._original is not self._cloned_from._original
        if is_new and isinstance(self._original, RegisteredAgentToolkit):
            self._original.register_agent(agent)
        for tool in list(agent.tool_dict.values()):
            if isinstance(tool.func, ServerFunction) and tool.func.__self__ is self._cloned_from:
                agent.add_tool(ServerTool(tool.func._in_clone(self), tool.openai_tool_schema))
