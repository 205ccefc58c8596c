"""Agents that reach the server through CAMEL's own MCPToolkit, with its default settings."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from anyio.from_thread import start_blocking_portal
from camel.toolkits import MCPToolkit

from .model import Model, results

Ask = Callable[[str], list[Any]]


@contextlib.contextmanager
def stock_agent(
    model: Model, server: dict[str, Any], mode: str = "astep", provider: str = "openai"
) -> Iterator[Ask]:
    """Connect to one `mcpServers` entry, and yield a function from a script to its results.

    The modes are the two pairings that work in CAMEL: "astep" in `async with`, "step" in `with`.
    Each script gets an agent of its own, since CAMEL reorders the tool calls of earlier turns.
    """
    toolkit = MCPToolkit(config_dict={"mcpServers": {"tools": server}})
    if mode == "step":
        with toolkit:
            tools = toolkit.get_tools()
            yield lambda prompt: results(model.agent(tools, provider=provider).step(prompt))
    else:
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(toolkit):
            tools = toolkit.get_tools()
            yield lambda prompt: results(
                portal.call(model.agent(tools, provider=provider).astep, prompt)
            )
