"""An OpenAI-compatible model on loopback that makes the calls which its prompt lists.

It also answers Anthropic's API, but there only with text.
"""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from camel.agents import ChatAgent
from camel.models import AnthropicModel, GeminiModel, OpenAICompatibleModel
from camel.utils import BaseTokenCounter

Call = tuple[str, dict[str, Any]]

_BACKENDS: dict[str, Any] = {
    "openai": OpenAICompatibleModel,
    "gemini": GeminiModel,
    "anthropic": AnthropicModel,
}
_ANTHROPIC_REPLY = {
    "id": "scripted",
    "type": "message",
    "role": "assistant",
    "model": "scripted",
    "content": [{"type": "text", "text": "Done."}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}
_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
_CHARACTERS_IN_A_CHUNK = 4


def script(*calls: Call, retry: bool = False) -> str:
    """Return the prompt for these calls, one a turn. With retry, a call-again answer is obeyed."""
    return json.dumps({"calls": calls, "retry": retry})


def results(response: Any) -> list[Any]:
    """Return the `ToolCallingRecord.result` of each call in an agent's response."""
    return [record.result for record in response.info["tool_calls"]]


def error_of(result: Any) -> dict[str, str]:
    """Return a model-visible error, as text or as a dict, after checking its shape."""
    value = json.loads(result) if isinstance(result, str) else result
    assert list(value) == ["error"], value
    assert sorted(value["error"]) == ["kind", "message"], value
    return dict(value["error"])


class Model(ThreadingHTTPServer):
    """The model's server. It keeps no state but its record, so any agents can share it."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[dict[str, Any]] = []
        # A test whose prompts are not scripts puts a function of its own here.
        self.next_message = _next_message
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The `tools` JSON of the latest request."""
        return list(self.requests[-1]["tools"])

    def agent(
        self, tools: list[Any], *, stream: bool = False, provider: str = "openai", **options: Any
    ) -> ChatAgent:
        """Return a real agent that talks to this model, and with stream, asks it for chunks."""
        streaming = {"stream": True, "stream_options": {"include_usage": True}}
        backend = _BACKENDS[provider](
            "scripted",
            model_config_dict=streaming if stream else None,
            url=f"http://127.0.0.1:{self.server_port}/v1",
            api_key="unused",
            token_counter=_ByteCounter(),
        )
        return ChatAgent(model=backend, tools=tools, **options)


def _next_message(messages: list[dict[str, Any]]) -> dict[str, Any]:
    start = max(i for i, message in enumerate(messages) if message["role"] == "user")
    plan = json.loads(messages[start]["content"])
    answers = [message["content"] for message in messages[start:] if message["role"] == "tool"]
    if plan["retry"]:
        answers = [a for a in answers if "approval-pending" not in a and "tool-running" not in a]
    if len(answers) == len(plan["calls"]):
        return text("Done.")
    return tool_call(plan["calls"][len(answers)], f"call_{len(messages)}")


def text(content: str) -> dict[str, Any]:
    """Return the model's message that says content."""
    return {"role": "assistant", "content": content}


def tool_call(call: Call, call_id: str) -> dict[str, Any]:
    """Return the model's message that makes one call."""
    name, arguments = call
    function = {"name": name, "arguments": json.dumps(arguments)}
    calls = [{"id": call_id, "type": "function", "function": function}]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _pieces(whole: str) -> list[str]:
    size = _CHARACTERS_IN_A_CHUNK
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def _deltas(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Split a message as OpenAI does: a call's id and name come first, then its arguments."""
    yield {"role": message["role"]}
    for piece in _pieces(message["content"] or ""):
        yield {"content": piece}
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        yield {"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]}
        for piece in _pieces(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _completion(kind: str, **fields: Any) -> str:
    return json.dumps(
        {"id": "scripted", "object": kind, "created": 0, "model": "scripted"} | fields
    )


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if self.path.endswith("/messages"):
            self._send_head("application/json")
            self.wfile.write(json.dumps(_ANTHROPIC_REPLY).encode())
            return
        message = self.server.next_message(request["messages"])
        reason = "tool_calls" if "tool_calls" in message else "stop"
        if request.get("stream"):
            with_usage = request.get("stream_options", {}).get("include_usage", False)
            self._send_chunks(message, reason, with_usage)
        else:
            self._send_whole(message, reason)

    def _send_whole(self, message: dict[str, Any], reason: str) -> None:
        self._send_head("application/json")
        choice = {"index": 0, "message": message, "finish_reason": reason}
        self.wfile.write(_completion("chat.completion", choices=[choice], usage=_USAGE).encode())

    def _send_chunks(self, message: dict[str, Any], reason: str, with_usage: bool) -> None:
        self._send_head("text/event-stream")
        for delta in _deltas(message):
            self._send_chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
        self._send_chunk(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
        if with_usage:
            self._send_chunk(choices=[], usage=_USAGE)
        self._send_event("[DONE]")

    def _send_head(self, content_type: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _send_chunk(self, **fields: Any) -> None:
        self._send_event(_completion("chat.completion.chunk", **fields))

    def _send_event(self, data: str) -> None:
        self.wfile.write(f"data: {data}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the access log out of the tests' output."""


class _ByteCounter(BaseTokenCounter):
    """Stands in for tiktoken, which would download its tables."""

    def count_tokens_from_messages(self, messages: list[Any]) -> int:
        return len(str(messages))

    def encode(self, text: str) -> list[int]:
        return list(text.encode())

    def decode(self, token_ids: list[int]) -> str:
        return bytes(token_ids).decode(errors="ignore")
