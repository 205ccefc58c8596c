"""The transport to a server's stateless streamable HTTP endpoint."""

import itertools

import httpx

from ._errors import IntegrationError
from ._rpc import (
    PROTOCOL_VERSION,
    JSONObject,
    RequestError,
    Unreachable,
    decode_reply,
    encode,
    result_of,
)

_HINTS = {
    401: "Pass as token= a credential that the manifest's auth section accepts for an agent",
    403: "The server does not let this caller in; its log says why",
    404: "The endpoint's path is /mcp",
}


class HTTPTransport:
    """Sends each request as its own POST, so that closing the POST cancels the request."""

    def __init__(self, url: str, token: str | None, run_id: str | None) -> None:
        self._url = _parse_url(url)
        self._ids = itertools.count(1)
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": PROTOCOL_VERSION,
        }
        if token is not None:
            headers["Authorization"] = "Bearer " + _header_value("token", token)
        if run_id is not None:
            headers["X-Run-Id"] = _header_value("run_id", run_id)
        self._client = httpx.AsyncClient(
            headers=headers,
            # With `answer_within: 0` an answer takes as long as the reviewer does.
            timeout=httpx.Timeout(10, read=None),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    async def open(self) -> None:
        """Do nothing: connections are made as requests need them."""

    async def request(self, method: str, params: JSONObject) -> JSONObject:
        response = await self._post(encode(method, params, next(self._ids)))
        if reply := _find_reply(response):
            return result_of(reply)
        raise Unreachable(f"{self._where} answered without an MCP reply")

    async def notify(self, method: str, params: JSONObject) -> None:
        await self._post(encode(method, params))

    async def close(self) -> None:
        await self._client.aclose()

    @property
    def _where(self) -> str:
        """The URL without the parts that can hold a credential."""
        return str(self._url.copy_with(userinfo=b"", query=None))

    async def _post(self, body: bytes) -> httpx.Response:
        try:
            response = await self._client.post(self._url, content=body)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(f"no answer from {self._where}: {cause}") from error
        if response.is_success:
            return response
        status = response.status_code
        parts = [
            f"{self._where} answered {status} {response.reason_phrase}",
            response.text.strip()[:300].rstrip("."),
            _HINTS.get(status),
        ]
        failure = Unreachable if response.is_server_error else RequestError
        raise failure(". ".join(filter(None, parts)))


def _find_reply(response: httpx.Response) -> JSONObject | None:
    """Return the reply in a JSON body, or among the one-line events of a stream."""
    if not response.headers.get("Content-Type", "").startswith("text/event-stream"):
        return decode_reply(response.content)
    events = (line[5:] for line in response.content.splitlines() if line.startswith(b"data:"))
    return next(filter(None, map(decode_reply, events)), None)


def _parse_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise IntegrationError(f"url is not valid: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise IntegrationError("url must look like http://127.0.0.1:8080/mcp")
    return parsed


def _header_value(name: str, value: str) -> str:
    """Check a value here, because the error that httpx raises would quote it."""
    value = value.strip()
    if not (value and value.isascii() and value.isprintable()):
        raise IntegrationError(f"{name} must be printable ASCII, and not empty")
    return value
