"""The transport to a server that is our child process."""

import asyncio
import contextlib
import itertools
import sys
from collections import deque
from collections.abc import Sequence

from ._channel import Channel
from ._rpc import JSONObject, RequestError, decode_reply, encode, result_of

# The export of a full registry is one line.
_MAX_LINE_BYTES = 1 << 30

# At EOF the server lets started tools finish, and a tool's default timeout is a minute.
_EXIT_SECONDS = 65


class StdioTransport:
    """Runs argv with this process's environment, and passes its log on to our stderr."""

    _process: asyncio.subprocess.Process

    def __init__(self, argv: Sequence[str], channel: Channel | None = None) -> None:
        self._argv = [*argv, channel.flag] if channel else argv
        self._channel = channel
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[JSONObject]] = {}
        self._log_tail: deque[str] = deque(maxlen=200)
        self._watcher: asyncio.Task[str] | None = None

    async def open(self) -> None:
        pipe = asyncio.subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C interrupts the call and leaves the server running.
            self._process = await asyncio.create_subprocess_exec(
                *self._argv,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=_MAX_LINE_BYTES,
                start_new_session=True,
                **(self._channel.spawn_options if self._channel else {}),
            )
        except OSError as error:
            raise RequestError(
                f"cannot run {self._argv[0]!r}: {error.strerror}. "
                "Put mcp-tools on PATH, or pass its path as binary="
            ) from error
        self._watcher = asyncio.create_task(self._watch())
        if self._channel:
            self._channel.start()

    async def request(self, method: str, params: JSONObject) -> JSONObject:
        assert self._watcher is not None
        request_id = next(self._ids)
        self._write(encode(method, params, request_id))
        reply = self._waiting[request_id] = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait([reply, self._watcher], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            await self.notify("notifications/cancelled", {"requestId": request_id})
            raise
        finally:
            del self._waiting[request_id]
        if reply.done():
            return result_of(reply.result())
        # A failed call's text reaches the model, which must not read the server's log.
        log = "".join(self._log_tail).strip() if method == "initialize" else ""
        raise RequestError(self._watcher.result() + (f":\n{log}" if log else ""))

    async def notify(self, method: str, params: JSONObject) -> None:
        self._write(encode(method, params))

    async def close(self) -> None:
        if self._watcher is not None:
            await self._stop_child()
        if self._channel:
            self._channel.close()

    async def _stop_child(self) -> None:
        assert self._watcher is not None
        assert self._process.stdin is not None
        self._process.stdin.close()
        await asyncio.wait([self._watcher], timeout=_EXIT_SECONDS)
        for stop in (self._process.terminate, self._process.kill):
            with contextlib.suppress(ProcessLookupError):
                stop()
            await asyncio.wait([self._watcher], timeout=2)

    def _write(self, line: bytes) -> None:
        stdin = self._process.stdin
        if stdin is not None and not stdin.is_closing():
            stdin.write(line + b"\n")

    async def _watch(self) -> str:
        """Deliver replies for as long as the server lives, then say how it ended."""
        assert self._process.stdout is not None
        log = asyncio.create_task(self._forward_log())
        async for line in self._process.stdout:
            reply = decode_reply(line)
            if reply and (waiter := self._waiting.get(reply.get("id", 0))) and not waiter.done():
                waiter.set_result(reply)
        status = await self._process.wait()
        await log
        return f"{self._argv[0]} exited with status {status}"

    async def _forward_log(self) -> None:
        assert self._process.stderr is not None
        async for data in self._process.stderr:
            line = data.decode(errors="replace")
            self._log_tail.append(line)
            # The pipe must be drained even when our own stderr is closed.
            with contextlib.suppress(OSError, ValueError):
                print(line, end="", file=sys.stderr)
