"""What this process does for a server that it has started: run functions, and decide requests."""

from __future__ import annotations

import asyncio
import contextlib
import json
import math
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
        # The id under which the model may go on with the call, if its caller has left.
        self.token: str | None = None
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

    def keep(self, call: FunctionCall, token: str | None) -> None:
        """Go on giving jobs to a call whose caller has left before its end."""
        call.token = token
        self._departed.append(call)

    def function_of(self, token: object) -> Guarded | None:
        """Return the function of the kept call that has this id."""
        for call in reversed(self._departed.copy()):  # Another thread may be adding one.
            if call.token and call.token == token:
                return call.own
        return None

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
            if not isinstance(decision, bool | dict):
                given = type(decision).__name__
                raise TypeError(f"approval= must return True, False or a dict, not {given}")
            job.answer(json={"approved": decision} if isinstance(decision, bool) else decision)

        waiter.run_aside(job, lambda: port(job), deliver)

    def _for_preview(self, name: str, previewed: Guarded | None) -> Guarded:
        """Return a function, in the same clone of its toolkit as the one whose preview it makes."""
        function = self.functions[name]
        if previewed and function.toolkit is self.functions[previewed.name].toolkit:
            return function.in_toolkit(previewed.toolkit)
        return function

    def _run(self, job: Job, call: FunctionCall) -> None:
        name = job.message["function"]
        own = call.own if call.own and call.own.name == name else None
        function = own or self._for_preview(name, call.own)

        def deliver(value: Any) -> None:
            sent = _as_answer(value)
            if own:
                call.sent, call.value = sent, value
            job.answer(**sent)

        call.run(job, lambda: function.call(job.message["arguments"], call.is_async), deliver)


def _as_answer(value: Any) -> JSONObject:
    """Return all that CAMEL would show the model of a value, as JSON if it has that shape."""
    with contextlib.suppress(ValueError, RecursionError):
        if not isinstance(plain := _as_json(value), str):
            return {"json": plain}
    return {"text": str(value)}


def _as_json(value: Any) -> Any:
    """Keep the structure, in which rules find secrets by name, and put other objects as text."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        members = {k if type(k) is str else repr(k): _as_json(v) for k, v in value.items()}
        if len(members) < len(value):
            raise ValueError("two keys read alike")
        return members
    is_finite = type(value) is float and math.isfinite(value)
    return value if value is None or is_finite or type(value) in (str, int, bool) else repr(value)
