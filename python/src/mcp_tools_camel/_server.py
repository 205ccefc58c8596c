"""The connection to one mcp-tools server."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._binary import find_binary
from ._call import Invocation
from ._errors import IntegrationError, ToolFailed
from ._http import HTTPTransport
from ._loop import LoopThread
from ._parent import FunctionCall, Parent
from ._ports import Approval, choose_port
from ._results import value_with_media
from ._rpc import PROTOCOL_VERSION, JSONObject, RequestError, Transport
from ._stdio import StdioTransport

if TYPE_CHECKING:
    from ._guarded import Guarded

# A server starts its own upstream servers before it answers.
_SETUP_SECONDS = 60


@dataclass(frozen=True)
class CallOptions:
    """How one tool is called. `own` is its function, if that is in this process."""

    name: str
    timeout: float | None
    agent: str | None
    media: bool
    own: Guarded | None


class Server:
    """A connected mcp-tools server. Make one with `Server.stdio` or `Server.http`.

    Any number of agents, threads and event loops may share it. It is closed by its `with` block,
    by `close`, or when the interpreter exits.
    """

    def __init__(
        self, transport: Transport, timeout: float | None, parent: Parent | None = None
    ) -> None:
        self._transport = transport
        self._parent = parent
        self._timeout = timeout
        self._exports: dict[str, list[JSONObject]] = {}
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
        approval: Approval | None = None,
        binary: str | os.PathLike[str] | None = None,
        store: str | os.PathLike[str] | None = None,
        target: str | None = None,
        caller: str | None = None,
        run_id: str | None = None,
        timeout: float | None = None,
    ) -> Server:
        """Start `mcp-tools serve` on a manifest, with this process's environment.

        approval is as for `guard`. binary is by default $MCP_TOOLS_BIN, or this package's own, or
        the one on the PATH. store, target, caller and run_id are the flags of the same names.
        timeout is the default for this server's tools; see `camel_tools`.
        """
        settings, port = choose_port(approval)
        parent = Parent(settings, [], port) if settings else None
        flags = serve_flags(manifest, store, target, caller, run_id)
        return cls._start(binary, flags, parent, timeout)

    @classmethod
    def _start(
        cls,
        binary: str | os.PathLike[str] | None,
        flags: list[str],
        parent: Parent | None,
        timeout: float | None,
    ) -> Server:
        argv = [find_binary() if binary is None else os.fspath(binary), "serve", *flags]
        return cls(StdioTransport(argv, parent.channel if parent else None), timeout, parent)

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
        if self._parent:
            with contextlib.suppress(RuntimeError):  # This thread runs no loop.
                self._parent.channel.stop_jobs_on(asyncio.get_running_loop())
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

    def _export(self, form: str) -> list[JSONObject]:
        """Return one of the server's exports. It is read once."""
        if form not in self._exports:
            params = {"uri": f"mcp-tools://export/{form}"}
            with _setting_up(f"cannot read {params['uri']}"):
                result = self._loop.run(
                    lambda: asyncio.wait_for(
                        self._transport.request("resources/read", params), _SETUP_SECONDS
                    )
                )
            self._exports[form] = json.loads(result["contents"][0]["text"])
        return self._exports[form]

    def _call(self, options: CallOptions, arguments: JSONObject) -> Any:
        call = FunctionCall(options.own, None)
        with self._invoking(options, arguments, call) as invocation:
            answer = self._loop.submit(lambda: invocation.follow(options.timeout))
            try:
                call.work_until(answer)
                result = answer.result()
            finally:
                answer.cancel()
            # The time ran out while the function had this thread, and the function has ended since.
            if invocation.is_running and call.has_answered:
                result = self._loop.run(lambda: invocation.follow(None))
        return _value(options, call, result)

    async def _acall(self, options: CallOptions, arguments: JSONObject) -> Any:
        call = FunctionCall(options.own, asyncio.get_running_loop())
        with self._invoking(options, arguments, call) as invocation:
            result = await self._loop.arun(lambda: invocation.follow(options.timeout))
        return _value(options, call, result)

    @contextlib.contextmanager
    def _invoking(
        self, options: CallOptions, arguments: JSONObject, call: FunctionCall
    ) -> Iterator[Invocation]:
        invocation = Invocation(self._transport, options.name, arguments, options.agent)
        if self._parent:
            # An id means the function that was called, which may be that of a toolkit's clone.
            if options.name == "wait_for_call" and call.own is None:
                call.own = self._parent.function_of(arguments.get("id"))
            self._parent.expect(invocation.id, call)
        try:
            yield invocation
        except RequestError as error:
            raise ToolFailed(str(error), error.kind) from error.__cause__ or call.error
        finally:
            if self._parent and not invocation.has_ended:
                self._parent.keep(call, invocation.token)


def _value(options: CallOptions, call: FunctionCall, result: JSONObject) -> Any:
    if call.is_unchanged(result):
        return call.value
    from camel.utils.tool_result import ToolResult

    value = value_with_media(result, options.media)
    if isinstance(call.value, ToolResult) and not result.get("isError"):
        return ToolResult(str(value), call.value.images)  # The server saw only its text.
    return value


def serve_flags(
    manifest: str | os.PathLike[str],
    store: str | os.PathLike[str] | None,
    target: str | None,
    caller: str | None,
    run_id: str | None,
) -> list[str]:
    """Return the flags of `serve` for those options that are given."""
    flags = {"file": manifest, "store": store, "target": target, "caller": caller, "run-id": run_id}
    return [f"--{name}={os.fspath(value)}" for name, value in flags.items() if value is not None]


@contextlib.contextmanager
def _setting_up(what: str) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise IntegrationError(f"{what}: {error}") from error.__cause__
    except (asyncio.TimeoutError, TimeoutError):
        raise IntegrationError(f"{what}: no answer in {_SETUP_SECONDS} s") from None
