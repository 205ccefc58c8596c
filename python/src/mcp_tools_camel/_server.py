"""The connection to one mcp-tools server."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from ._call import call_tool
from ._errors import IntegrationError, ToolFailed
from ._http import HTTPTransport
from ._loop import LoopThread
from ._rpc import PROTOCOL_VERSION, JSONObject, RequestError, Transport
from ._stdio import StdioTransport

# A server starts its own upstream servers before it answers.
_SETUP_SECONDS = 60


class Server:
    """A connected mcp-tools server. Make one with `Server.stdio` or `Server.http`.

    Any number of agents, threads and event loops may share it. It is closed by its `with` block,
    by `close`, or when the interpreter exits.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self._transport = transport
        self._timeout = timeout
        self._exports: dict[bool, dict[str, JSONObject]] = {}
        self._loop = LoopThread()
        atexit.register(self.close)
        try:
            with _setting_up("cannot connect to mcp-tools"):
                self._loop.run(lambda: asyncio.wait_for(self._connect(), _SETUP_SECONDS))
        except BaseException:
            self.close()
            raise

    @classmethod
    def stdio(
        cls,
        manifest: str | os.PathLike[str] = "tools.yaml",
        *,
        binary: str | os.PathLike[str] = "mcp-tools",
        store: str | os.PathLike[str] | None = None,
        target: str | None = None,
        caller: str | None = None,
        run_id: str | None = None,
        timeout: float | None = None,
    ) -> Server:
        """Start `binary serve` on a manifest, with this process's environment.

        store, target, caller and run_id are the flags of the same names. timeout is the default
        for this server's tools; see `camel_tools`.
        """
        flags = {
            "file": manifest,
            "store": store,
            "target": target,
            "caller": caller,
            "run-id": run_id,
        }
        given = [f"--{k}={os.fspath(v)}" for k, v in flags.items() if v is not None]
        return cls(StdioTransport([os.fspath(binary), "serve", *given]), timeout)

    @classmethod
    def http(
        cls,
        url: str,
        *,
        token: str | None = None,
        run_id: str | None = None,
        timeout: float | None = None,
    ) -> Server:
        """Connect to the `/mcp` URL of a running `mcp-tools serve --http`.

        token is an agent's bearer token, and run_id names the run that limits are counted in.
        timeout is the default for this server's tools; see `camel_tools`.
        """
        return cls(HTTPTransport(url, token, run_id), timeout)

    def close(self) -> None:
        """Fail the calls in progress and disconnect. A stdio child has ended on return."""
        atexit.unregister(self.close)
        self._loop.close(self._transport.close)

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    async def _connect(self) -> None:
        await self._transport.open()
        hello = {
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": {"name": "mcp-tools-camel", "version": "0.1.0"},
        }
        await self._transport.request("initialize", hello)
        await self._transport.notify("notifications/initialized", {})

    def _export(self, strict: bool) -> dict[str, JSONObject]:
        """Return the server's export by tool name, in the server's order. It is read once."""
        if strict not in self._exports:
            params = {"uri": "mcp-tools://export/" + ("strict" if strict else "loose")}
            with _setting_up(f"cannot read {params['uri']}"):
                result = self._loop.run(
                    lambda: asyncio.wait_for(
                        self._transport.request("resources/read", params), _SETUP_SECONDS
                    )
                )
            tools = json.loads(result["contents"][0]["text"])
            self._exports[strict] = {tool["function"]["name"]: tool for tool in tools}
        return self._exports[strict]

    def _call(self, name: str, arguments: JSONObject, timeout: float | None) -> Any:
        with _calling():
            return self._loop.run(lambda: call_tool(self._transport, name, arguments, timeout))

    async def _acall(self, name: str, arguments: JSONObject, timeout: float | None) -> Any:
        with _calling():
            return await self._loop.arun(
                lambda: call_tool(self._transport, name, arguments, timeout)
            )


@contextlib.contextmanager
def _setting_up(what: str) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise IntegrationError(f"{what}: {error}") from error.__cause__
    except (asyncio.TimeoutError, TimeoutError):
        raise IntegrationError(f"{what}: no answer in {_SETUP_SECONDS} s") from None


@contextlib.contextmanager
def _calling() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise ToolFailed(str(error), error.kind) from error.__cause__
