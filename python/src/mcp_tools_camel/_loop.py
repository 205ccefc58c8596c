"""An event loop on a thread of its own, which sync and async callers share."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from ._rpc import RequestError

T = TypeVar("T")

_CLOSED = "the Server is closed; use its tools inside the `with` block, in the same process"


class LoopThread:
    """Runs coroutines away from the caller's loop, which `ChatAgent.step` may be blocking."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._lock = threading.Lock()
        self._closing = False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="mcp-tools", daemon=True
        )
        self._thread.start()

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Block until work is done. An interrupt cancels it."""
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()

    async def arun(self, work: Callable[[], Awaitable[T]]) -> T:
        """Await work from any loop. Cancelling the caller cancels it."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self, cleanup: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Fail the work in progress, run cleanup and end the thread. Only the first call acts."""
        with self._lock:
            if not self._is_open():
                return
            self._closing = True
        try:
            asyncio.run_coroutine_threadsafe(self._shut_down(cleanup), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _is_open(self) -> bool:
        # A forked child inherits this object, but not the thread.
        return not self._closing and self._thread.is_alive()

    def submit(self, work: Callable[[], Awaitable[T]]) -> concurrent.futures.Future[T]:
        """Start work, and return at once."""
        with self._lock:
            if not self._is_open():
                raise RequestError(_CLOSED)
            return asyncio.run_coroutine_threadsafe(self._track(work), self._loop)

    async def _track(self, work: Callable[[], Awaitable[T]]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        # After an interrupt nobody asks for the outcome, of which asyncio would complain.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        try:
            return await work()
        except asyncio.CancelledError:
            if self._closing:
                # The caller did not ask for this, and CancelledError would end its whole task.
                raise RequestError(_CLOSED) from None
            raise
        finally:
            self._tasks.remove(task)

    async def _shut_down(self, cleanup: Callable[[], Coroutine[Any, Any, None]]) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await cleanup()
        await self._loop.shutdown_asyncgens()
