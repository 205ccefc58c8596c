"""Prints the milliseconds until tools are ready, and of a call: `measure.py WAY KIND BINARY`."""

import asyncio
import contextlib
import os
import statistics
import sys
import tempfile
import time
from typing import Any

import tools
from camel.toolkits import MCPToolkit

CALLS = 500


async def connect(way: str, kind: str, binary: str, stack: contextlib.AsyncExitStack) -> list[Any]:
    if way == "guard":
        from mcp_tools_camel import guard

        return stack.enter_context(guard(tools.functions(kind), binary=binary, store="state.db"))
    server = {"command": sys.executable, "args": [tools.__file__, kind]}
    toolkit = MCPToolkit(config_dict={"mcpServers": {"tools": server}}, timeout=60)
    await stack.enter_async_context(toolkit)
    return toolkit.get_tools()


async def main(way: str, kind: str, binary: str) -> None:
    async with contextlib.AsyncExitStack() as stack:
        began = time.perf_counter()
        ready = await connect(way, kind, binary, stack)
        start_up = time.perf_counter() - began
        assert len(ready) == tools.COUNT
        calls = []
        for n in range(CALLS):
            began = time.perf_counter()
            total = await ready[0].func.async_call(a=n, b=1)  # As `astep` calls a tool.
            calls.append(time.perf_counter() - began)
            assert float(total) == n + 1
    print("measured", start_up * 1000, statistics.median(calls) * 1000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        asyncio.run(main(*sys.argv[1:]))
