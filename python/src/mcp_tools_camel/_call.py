"""One tool call, from its first request to its Python value."""

import asyncio
import contextlib
import json
import time
from typing import Any

from ._rpc import JSONObject, RequestError, Transport, Unreachable

_CALL_TOKEN = "mcp-tools/call"

# The server does the waiting. This only keeps a tiny `answer_within` from becoming a busy loop.
_MIN_SECONDS_BETWEEN_REQUESTS = 0.05

# Time for the server to take up a request, but not to answer it.
_ABANDON_SECONDS = 0.03

# How long a call that is being waited out looks for a server that has gone, as in a restart.
_RECONNECT_SECONDS = 10.0


async def call_tool(
    transport: Transport, name: str, arguments: JSONObject, timeout: float | None
) -> Any:
    """Call a tool, and follow call-again answers until it ends or timeout seconds have passed."""
    params: JSONObject = {"name": name, "arguments": arguments}
    started = asked = time.monotonic()
    result = await transport.request("tools/call", params)
    while token := result.get("_meta", {}).get(_CALL_TOKEN):
        if timeout is not None and time.monotonic() - started >= timeout:
            break
        params["_meta"] = {_CALL_TOKEN: token}
        try:
            await asyncio.sleep(asked + _MIN_SECONDS_BETWEEN_REQUESTS - time.monotonic())
            asked = time.monotonic()
            result = await _rejoin(transport, params)
        except asyncio.CancelledError:
            if _value_of(result)["error"]["kind"] == "tool-running":
                await _abandon(transport, params)
            raise
    return _value_of(result)


async def _rejoin(transport: Transport, params: JSONObject) -> JSONObject:
    """Ask after an open call. Its token never starts a new one, so this is safe to repeat."""
    give_up = None
    while True:
        try:
            return await transport.request("tools/call", params)
        except Unreachable:
            give_up = give_up or time.monotonic() + _RECONNECT_SECONDS
            if time.monotonic() >= give_up:
                raise
            await asyncio.sleep(0.25)


async def _abandon(transport: Transport, params: JSONObject) -> None:
    """Join a running call and hang up: a cancellation between two requests reaches nobody."""
    with contextlib.suppress(RequestError, asyncio.TimeoutError):
        await asyncio.wait_for(transport.request("tools/call", params), _ABANDON_SECONDS)


def _value_of(result: JSONObject) -> Any:
    """Return the answer in a result's first block, parsed if the server says that it is JSON."""
    blocks = result.get("content") or [{}]
    text = blocks[0].get("text", "")
    if result.get("structuredContent") is None and not result.get("isError"):
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text
