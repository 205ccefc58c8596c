"""JSON-RPC as both transports speak it.

The client of the `mcp` package is not used, because it cannot cancel a request, ends its session
at the first HTTP error, and kills a stdio server two seconds after closing its input, even in
the middle of an approved call.
"""

import json
from typing import Any, Protocol

from ._errors import ToolUsageError

JSONObject = dict[str, Any]

PROTOCOL_VERSION = "2025-11-25"


class RequestError(Exception):
    """A request got no result. The text says why."""

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind


class Unreachable(RequestError):
    """The server gave no answer, or could not look the call up, and may do so later."""


class Transport(Protocol):
    """A connection to one server. Every method runs on the same event loop."""

    async def open(self) -> None:
        """Prepare for the first request."""

    async def request(self, method: str, params: JSONObject) -> JSONObject:
        """Return the result or raise RequestError. Cancelling it cancels it on the server."""

    async def notify(self, method: str, params: JSONObject) -> None:
        """Send a message that has no reply."""

    async def close(self) -> None:
        """Release everything, whether or not `open` succeeded."""


def encode(method: str, params: JSONObject, request_id: int | None = None) -> bytes:
    """Return a request, or a notification if it has no id, as one line of JSON."""
    message: JSONObject = {"jsonrpc": "2.0"}
    if request_id is not None:
        message["id"] = request_id
    message.update(method=method, params=params)
    try:
        text = json.dumps(message, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        return text.encode()
    except (TypeError, ValueError, RecursionError):
        raise ToolUsageError(
            "arguments must be JSON values: dicts, lists, Unicode strings, finite numbers, "
            "booleans or None"
        ) from None


def decode_reply(data: bytes) -> JSONObject | None:
    """Return data as a reply, or None if it is anything else, such as a notification."""
    try:
        message = json.loads(data)
    except ValueError:
        return None
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return None
    return message if isinstance(message.get("result", message.get("error")), dict) else None


def result_of(reply: JSONObject) -> JSONObject:
    """Return a reply's result, or raise its error."""
    if "result" in reply:
        return dict(reply["result"])
    error = reply["error"]
    data = error.get("data")
    if not isinstance(data, dict):
        data = {}
    # An error that bears the call's token says that the call may still be open.
    failure = Unreachable if "mcp-tools/call" in data else RequestError
    raise failure(error.get("message"), data.get("kind"))
