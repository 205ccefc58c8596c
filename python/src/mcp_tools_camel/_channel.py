"""The private channel on which a child server has this process run functions and decide requests.

The other end, and the protocol, are in internal/app/backend/parent.
"""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, BinaryIO

from ._rpc import JSONObject


class Job:
    """One thing that the server has asked for. It waits for one answer, unless it cancels."""

    def __init__(self, channel: "Channel", message: JSONObject) -> None:
        self.message = message
        self.cancelled = threading.Event()
        self.on_cancel: Callable[[], object] = lambda: None
        self.loop: asyncio.AbstractEventLoop | None = None
        self._channel = channel

    def answer(self, **fields: Any) -> None:
        """Send `text`, `json`, `refusal` or `failure`. Raise if that is not JSON."""
        line = json.dumps({"id": self.message["id"], **fields}, allow_nan=False)
        self._channel.finish(self, line)


class Channel:
    """Passes each job to take, on a thread of its own, which take must not hold up."""

    def __init__(self, hello: JSONObject, take: Callable[[Job], None]) -> None:
        self._hello = json.dumps(hello, allow_nan=False)
        self._take = take
        self._jobs: dict[int, Job] = {}
        self._writing = threading.Lock()
        self._ends = _Ends()
        self._reader = threading.Thread(target=self._read, name="mcp-tools-jobs", daemon=True)

    @property
    def flag(self) -> str:
        """The flag of `serve` that names the child's ends."""
        return "--parent={},{}".format(*self._ends.inherited)

    @property
    def spawn_options(self) -> dict[str, Any]:
        """The options of `subprocess.Popen` that leave those open."""
        return self._ends.spawn_options

    def start(self) -> None:
        """Begin to serve a child that has been started."""
        self._ends.close_childs()
        self._reader.start()

    def finish(self, job: Job, line: str) -> None:
        """Send the answer to a job, unless that has had one or was cancelled."""
        if self._jobs.pop(job.message["id"], None):
            self._write(line)

    def stop_jobs_on(self, loop: asyncio.AbstractEventLoop) -> None:
        """Cancel the jobs that need a loop which is about to block until they have ended."""
        for job in list(self._jobs.values()):
            if job.loop is loop and "function" in job.message:
                job.answer(failure="it was cancelled, because its loop closed the server")
                job.on_cancel()

    def close(self) -> None:
        """Release the channel, once the child has ended."""
        self._ends.close_childs()
        if self._reader.is_alive():
            self._reader.join()
        with self._writing:
            self._ends.close_ours()

    def _write(self, line: str) -> None:
        # A server that has gone is reported by the calls that wait for it.
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._ends.writer.write(line.encode() + b"\n")
            self._ends.writer.flush()

    def _read(self) -> None:
        self._write(self._hello)
        with contextlib.suppress(OSError):
            for line in self._ends.reader:
                if line.endswith(b"\n"):
                    self._receive(json.loads(line))
        for job_id in list(self._jobs):
            self._cancel(job_id)

    def _receive(self, message: JSONObject) -> None:
        if message.get("cancel"):
            self._cancel(message["id"])
            return
        job = self._jobs[message["id"]] = Job(self, message)
        try:
            self._take(job)
        except Exception as error:  # Such as no thread to be had. Other jobs must still be read.
            job.answer(failure=repr(error))

    def _cancel(self, job_id: int) -> None:
        if job := self._jobs.pop(job_id, None):
            job.cancelled.set()
            job.on_cancel()


class _Ends:
    """The descriptors: a socket pair, since Linux lets other processes open a pipe by /proc."""

    reader: BinaryIO
    writer: BinaryIO
    spawn_options: dict[str, Any]

    def __init__(self) -> None:
        if sys.platform == "win32":
            import msvcrt

            (child_reads, we_write), (we_read, child_writes) = os.pipe(), os.pipe()
            self._childs = [child_reads, child_writes]
            self.inherited = [msvcrt.get_osfhandle(descriptor) for descriptor in self._childs]
            for handle in self.inherited:
                os.set_handle_inheritable(handle, True)
            startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": self.inherited})
            self.spawn_options = {"startupinfo": startup}
        else:
            we_read, childs = (end.detach() for end in socket.socketpair())
            we_write = os.dup(we_read)
            self._childs, self.inherited = [childs], [childs, childs]
            self.spawn_options = {"pass_fds": [childs]}
        self.reader, self.writer = os.fdopen(we_read, "rb"), os.fdopen(we_write, "wb")
        self._ours = [we_read, we_write]
        _open_ends.add(self)

    def close_childs(self) -> None:
        while self._childs:
            os.close(self._childs.pop())

    def close_ours(self) -> None:
        _open_ends.discard(self)
        for file in (self.reader, self.writer):
            with contextlib.suppress(OSError):
                file.close()

    def disown(self) -> None:
        """Lead the descriptors nowhere. Their files cannot be closed: a lost thread locks them."""
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in self._ours + self._childs:
            os.dup2(nowhere, descriptor, inheritable=False)
        os.close(nowhere)


_open_ends: weakref.WeakSet[_Ends] = weakref.WeakSet()


def _disown_all() -> None:
    for ends in _open_ends:
        ends.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)
