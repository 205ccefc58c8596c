"""A server's tool in the shape that CAMEL calls."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING, Any

from camel.toolkits import FunctionTool
from camel.toolkits.base import RegisteredAgentToolkit

from ._errors import ToolUsageError
from ._rpc import JSONObject
from ._server import Server

if TYPE_CHECKING:
    from camel.agents import ChatAgent


class ServerFunction:
    """The `func` of a tool: `step` calls it, and `astep` awaits its `async_call`.

    `self` is positional-only throughout, because a tool may have a parameter of that name.
    """

    def __init__(self, server: Server, schema: JSONObject, timeout: float | None) -> None:
        self.__name__: str = schema["function"]["name"]
        self.__doc__ = schema["function"].get("description")
        self.__self__ = MCPToolsToolkit(self)
        self._server = server
        self._timeout = timeout

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._refuse_positional(args)
        return self._server._call(self.__name__, kwargs, self._timeout)

    async def async_call(self, /, *args: Any, **kwargs: Any) -> Any:
        self._refuse_positional(args)
        return await self._server._acall(self.__name__, kwargs, self._timeout)

    def _refuse_positional(self, args: tuple[Any, ...]) -> None:
        if args:
            raise ToolUsageError(f"{self.__name__} takes keyword arguments only")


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
    """Keeps a tool a ServerTool in the clones of its agent.

    `ChatAgent.clone` wraps each `func` in a plain FunctionTool. It also clones the toolkit at
    `func.__self__` and shows it the new agent, which is the chance to put the subclass back.
    A Workforce shows this class's name to its coordinator.
    """

    def __init__(self, function: ServerFunction) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._function = function

    def clone_for_new_session(self, new_session_id: str | None = None) -> MCPToolsToolkit:
        # The plain FunctionTool validates the schema once before it is replaced.
        message = f"Parameter description is missing for the function '{self._function.__name__}'"
        warnings.filterwarnings("ignore", re.escape(message), UserWarning)
        return MCPToolsToolkit(self._function)

    def register_agent(self, agent: ChatAgent) -> None:
        for tool in list(agent.tool_dict.values()):
            if tool.func is self._function:
                agent.add_tool(ServerTool(self._function, tool.openai_tool_schema))
