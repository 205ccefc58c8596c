"""One tool call, from its first request to its Python value."""

import asyncio
import contextlib
import json
import secrets
import time
from typing import Any

from ._rpc import JSONObject, RequestError, Transport, Unreachable

_CALL_TOKEN = "mcp-tools/call"
_INVOCATION = "mcp-tools/invocation"
_TIMEOUT = "mcp-tools/timeout"

# The server does the waiting. This only keeps a tiny `answer_within` from becoming a busy loop.
_MIN_SECONDS_BETWEEN_REQUESTS = 0.05

# Time for the server to take up a request, but not to answer it.
_ABANDON_SECONDS = 0.03

# How long a call that is being waited out looks for a server or a store that has gone.
_RECONNECT_SECONDS = 10.0


async def call_tool(
    transport: Transport, name: str, arguments: JSONObject, timeout: float | None
) -> Any:
    """Call a tool, and follow call-again answers until it ends or timeout seconds have passed."""
    # The id keeps this invocation's effect apart from those of identical calls by other agents.
    meta: JSONObject = {_INVOCATION: secrets.token_hex(16)}
    params: JSONObject = {"name": name, "arguments": arguments, "_meta": meta}
    started = asked = time.monotonic()
    if timeout is not None:
        meta[_TIMEOUT] = max(0.0, timeout)
    result = await transport.request("tools/call", params)
    while kind := _call_again_kind(result):
        answer_meta = result.get("_meta", {})
        # Only the server can end the wait, since it must let the model's retry take the call over.
        if _TIMEOUT in answer_meta or meta.get(_TIMEOUT) == 0:
            break
        if _CALL_TOKEN in answer_meta:
            meta[_CALL_TOKEN] = answer_meta[_CALL_TOKEN]
        try:
            await asyncio.sleep(asked + _MIN_SECONDS_BETWEEN_REQUESTS - time.monotonic())
            asked = time.monotonic()
            if timeout is not None:
                meta[_TIMEOUT] = max(0.0, started + timeout - asked)
            result = await _ask_again(transport, params)
        except asyncio.CancelledError:
            if kind == "tool-running" and _CALL_TOKEN in meta:
                await _abandon(transport, params)
            raise
    return _value_of(result)


def _call_again_kind(result: JSONObject) -> str | None:
    """Return the kind of an answer that says to call again, and None for any other."""
    if result.get("isError"):
        match _value_of(result):
            case {"error": {"kind": "approval-pending" | "tool-running" as kind}}:
                return str(kind)
    return None


async def _ask_again(transport: Transport, params: JSONObject) -> JSONObject:
    """Ask after an open call. With a token that never starts a new one, so it is safe to repeat."""
    give_up = None
    while True:
        try:
            return await transport.request("tools/call", params)
        except Unreachable:
            give_up = give_up or time.monotonic() + _RECONNECT_SECONDS
            if _CALL_TOKEN not in params["_meta"] or time.monotonic() >= give_up:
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
