"""Twenty tools. Run as a program, it serves them with FastMCP: `tools.py KIND`."""

import sys
from collections.abc import Callable
from typing import Any

COUNT = 20


def _adder(name: str) -> Callable[..., Any]:
    def add(a: float, b: float) -> float:
        """Add two numbers.

        Args:
            a: The first.
            b: The second.
        """
        return a + b

    add.__name__ = name
    return add


def functions(kind: str) -> list[Callable[..., Any]]:
    """Return plain functions and, if kind is "toolkits", the methods of two toolkits."""
    methods = []
    if kind == "toolkits":
        from camel.toolkits import FileToolkit, MathToolkit

        for toolkit in (FileToolkit(), MathToolkit()):
            methods += [tool.func for tool in toolkit.get_tools()]
    return [_adder(f"add_{n}") for n in range(COUNT - len(methods))] + methods


if __name__ == "__main__":
    from mcp.server.fastmcp import FastMCP

    server = FastMCP("tools", log_level="WARNING")
    for function in functions(sys.argv[1]):
        server.add_tool(function)
    server.run()
