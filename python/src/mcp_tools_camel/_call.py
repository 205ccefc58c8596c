"""One tool call, from its first request to its last answer."""

import asyncio
import contextlib
import secrets
import time

from ._results import value_of
from ._rpc import JSONObject, RequestError, Transport, Unreachable

_AGENT = "mcp-tools/agent"
_CALL_TOKEN = "mcp-tools/call"
_INVOCATION = "mcp-tools/invocation"
_TIMEOUT = "mcp-tools/timeout"

# The server does the waiting. This only keeps a tiny `answer_within` from becoming a busy loop.
_MIN_SECONDS_BETWEEN_REQUESTS = 0.05

# Time for the server to take up a request, but not to answer it.
_ABANDON_SECONDS = 0.03

# How long a call that is being waited out looks for a server or a store that has gone.
_RECONNECT_SECONDS = 10.0


class Invocation:
    """One use of a tool, however many requests it takes."""

    def __init__(
        self, transport: Transport, name: str, arguments: JSONObject, agent: str | None
    ) -> None:
        # The id keeps this invocation's effect apart from those of identical calls by other agents.
        self.id = secrets.token_hex(16)
        self.has_ended = False
        # The wait was given up while the tool ran, and `follow` would go on with it.
        self.is_running = False
        self._transport = transport
        self._meta: JSONObject = {_INVOCATION: self.id} | ({} if agent is None else {_AGENT: agent})
        self._params: JSONObject = {"name": name, "arguments": arguments, "_meta": self._meta}

    @property
    def token(self) -> str | None:
        """The id of the call, once the server has said to call again."""
        return self._meta.get(_CALL_TOKEN)

    async def follow(self, timeout: float | None) -> JSONObject:
        """Ask, and follow call-again answers until the call ends or timeout seconds have passed."""
        meta = self._meta
        started = asked = time.monotonic()
        meta.pop(_TIMEOUT, None)
        if timeout is not None:
            meta[_TIMEOUT] = max(0.0, timeout)
        result = await self._transport.request("tools/call", self._params)
        while kind := _call_again_kind(result):
            answer_meta = result.get("_meta", {})
            if _CALL_TOKEN in answer_meta:
                meta[_CALL_TOKEN] = answer_meta[_CALL_TOKEN]
            # Only the server can end the wait, since it must let the model's retry take over.
            if _TIMEOUT in answer_meta or meta.get(_TIMEOUT) == 0:
                self.is_running = kind == "tool-running" and _CALL_TOKEN in meta
                return result
            try:
                await asyncio.sleep(asked + _MIN_SECONDS_BETWEEN_REQUESTS - time.monotonic())
                asked = time.monotonic()
                if timeout is not None:
                    meta[_TIMEOUT] = max(0.0, started + timeout - asked)
                result = await _ask_again(self._transport, self._params)
            except asyncio.CancelledError:
                if kind == "tool-running" and _CALL_TOKEN in meta:
                    await _abandon(self._transport, self._params)
                raise
        self.has_ended = True
        return result


def _call_again_kind(result: JSONObject) -> str | None:
    """Return the kind of an answer that says to call again, and None for any other."""
    if result.get("isError"):
        match value_of(result):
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
