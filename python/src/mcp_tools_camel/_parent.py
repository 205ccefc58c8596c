"""What this process does for a server that it has started: run functions, and decide requests."""

from __future__ import annotations

import asyncio
import json
import weakref
from collections import deque
from typing import TYPE_CHECKING, Any

from ._channel import Channel, Job
from ._ports import Port
from ._rpc import JSONObject
from ._waiter import Waiter

if TYPE_CHECKING:
    from ._guarded import Guarded


class FunctionCall(Waiter):
    """The wait for one call, with what its function returned if that ran here."""

    def __init__(self, own: Guarded | None, loop: asyncio.AbstractEventLoop | None) -> None:
        super().__init__(loop)
        # In a clone of an agent, this is the function of the clone's toolkit.
        self.own = own
        self.sent: JSONObject | None = None
        self.value: Any = None

    @property
    def has_answered(self) -> bool:
        """Whether the function has returned or raised."""
        return self.sent is not None or self.error is not None

    def is_unchanged(self, result: JSONObject) -> bool:
        """Report whether the server's result says just what the function returned."""
        if self.sent is None or result.get("isError"):
            return False
        text = result["content"][0]["text"]
        try:
            return self.sent == {"text": text} or self.sent == {"json": json.loads(text)}
        except ValueError:
            return False


class Parent:
    """Gives each of the server's jobs to the call that it is for."""

    def __init__(self, settings: JSONObject, functions: list[Guarded], port: Port | None) -> None:
        self.functions = {function.name: function for function in functions}
        self._port = port
        self._calls: weakref.WeakValueDictionary[str, FunctionCall] = weakref.WeakValueDictionary()
        # A job may still be on its way to a call that gave up or was cancelled.
        self._departed: deque[FunctionCall] = deque(maxlen=256)
        hello = settings | {"functions": [function.declaration() for function in functions]}
        self.channel = Channel(hello, self._take)

    def expect(self, invocation: str, call: FunctionCall) -> None:
        """Give call the jobs of an invocation, for as long as it is referred to."""
        self._calls[invocation] = call

    def keep(self, call: FunctionCall) -> None:
        """Go on giving jobs to a call whose caller has left before its end."""
        self._departed.append(call)

    def _take(self, job: Job) -> None:
        call = self._calls.get(job.message.get("invocation", ""))
        if "request" in job.message:
            self._decide(job, call or Waiter())
        elif call:
            self._run(job, call)
        else:
            job.answer(refusal="The function did not run, because its caller had left.")

    def _decide(self, job: Job, waiter: Waiter) -> None:
        port = self._port
        assert port is not None

        def deliver(decision: Any) -> None:
            job.answer(json={"approved": decision} if isinstance(decision, bool) else decision)

        waiter.run_aside(job, lambda: port(job), deliver)

    def _run(self, job: Job, call: FunctionCall) -> None:
        name = job.message["function"]
        own = call.own if call.own and call.own.name == name else None
        function = own or self.functions[name]  # Another function makes the call's preview.

        def deliver(value: Any) -> None:
            sent = _as_answer(value)
            if own:
                call.sent, call.value = sent, value
            job.answer(**sent)

        call.run(job, lambda: function.call(job.message["arguments"], call.is_async), deliver)


def _as_answer(value: Any) -> JSONObject:
    """Return a value as JSON or, as CAMEL would show it to the model, as text."""
    if not isinstance(value, str):
        try:
            return {"json": json.loads(json.dumps(value, allow_nan=False))}
        except (TypeError, ValueError, RecursionError):
            pass
    return {"text": str(value)}
