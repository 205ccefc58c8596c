"""A call that waits for its answer, and meanwhile does the jobs that the server has for it."""

import asyncio
import concurrent.futures
import contextvars
import functools
import inspect
import queue
import threading
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from ._channel import Job
from ._errors import ToolError

Work = Callable[[], Any]
Deliver = Callable[[Any], None]


class Waiter:
    """Lends jobs the context of the code that made it, and its thread or its loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.is_async = loop is not None
        self.error: BaseException | None = None
        self._loop = loop
        self._thread = threading.current_thread()
        self._context = contextvars.copy_context()
        self._lock = threading.Lock()
        self._lends_thread = loop is None
        self._inbox: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def run(self, job: Job, work: Work, deliver: Deliver) -> None:
        """Have work done on the waiting thread if there is one, and its value delivered."""
        with self._lock:
            if self._lends_thread:
                self._inbox.put(functools.partial(self._attempt, job, work, deliver))
                return
        self.run_aside(job, work, deliver)

    def run_aside(self, job: Job, work: Work, deliver: Deliver) -> None:
        """Have work done on a thread of its own, which may never end."""
        self._start_thread(functools.partial(self._attempt, job, work, deliver))

    def work_until(self, answer: concurrent.futures.Future[Any]) -> None:
        """Do jobs on this thread until answer is done."""
        answer.add_done_callback(lambda _: self._inbox.put(None))
        try:
            while attempt := self._inbox.get():
                attempt()
        finally:
            with self._lock:
                self._lends_thread = False
            while not self._inbox.empty():  # The server counts these as started.
                if attempt := self._inbox.get():
                    self._start_thread(attempt)

    def _start_thread(self, attempt: Callable[[], None]) -> None:
        threading.Thread(target=self._context.copy().run, args=[attempt], daemon=True).start()

    def _attempt(self, job: Job, work: Work, deliver: Deliver) -> None:
        if job.cancelled.is_set():
            return
        try:
            value = work()
            if inspect.isawaitable(value):
                self._start_awaiting(job, value, deliver)
            else:
                deliver(value)
        except BaseException as error:
            self._report(job, error)

    def _start_awaiting(self, job: Job, value: Awaitable[Any], deliver: Deliver) -> None:
        async def finish() -> None:
            try:
                deliver(await value)
            except BaseException as error:
                self._report(job, error)

        loop = self._loop if self._loop and self._loop.is_running() else _spare_loop(self._thread)
        job.loop = loop
        job.on_cancel = asyncio.run_coroutine_threadsafe(finish(), loop).cancel
        if job.cancelled.is_set():
            job.on_cancel()

    def _report(self, job: Job, error: BaseException) -> None:
        self.error = error
        if isinstance(error, ToolError):
            job.answer(refusal=str(error))
            return
        place = traceback.extract_tb(error.__traceback__)[-1]
        what = "".join(traceback.format_exception_only(error)).strip()
        job.answer(failure=f"{what} ({place.filename}:{place.lineno})")
        if isinstance(error, KeyboardInterrupt):
            raise error


class _SpareLoop(threading.Thread):
    """Runs the async functions of callers that have no loop. It lasts, as their state may."""

    def __init__(self, depth: int) -> None:
        super().__init__(name="mcp-tools-async", daemon=True)
        self.depth = depth
        self.loop = asyncio.new_event_loop()

    def run(self) -> None:
        self.loop.run_forever()


_spare_loops: dict[int, _SpareLoop] = {}
_spare_loops_lock = threading.Lock()


def _spare_loop(waiting: threading.Thread) -> asyncio.AbstractEventLoop:
    """Return a loop that the waiting thread does not block: a function on one may be waiting."""
    depth = waiting.depth + 1 if isinstance(waiting, _SpareLoop) else 0
    with _spare_loops_lock:
        if depth not in _spare_loops or not _spare_loops[depth].is_alive():
            _spare_loops[depth] = _SpareLoop(depth)
            _spare_loops[depth].start()
        return _spare_loops[depth].loop
