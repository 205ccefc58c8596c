"""What the Python examples share: a task, the model and the binary."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from camel.models import BaseModelBackend, ModelFactory
from camel.models.stub_model import StubModel
from camel.types import ChatCompletion, ModelPlatformType, ModelType

EXAMPLES = Path(__file__).resolve().parent
MANIFEST = EXAMPLES / "orders" / "tools.yaml"
TASK = "Customer c-1 has returned everything. Refund each of their orders in full."

Call = tuple[str, dict[str, Any]]
# What a real model would do for TASK.
CALLS: Sequence[Call] = (
    ("list_orders", {"customer": "c-1"}),
    ("refund_order", {"id": 1, "amount": 40}),
    ("refund_order", {"id": 2, "amount": 650}),
)


def find_binary() -> str:
    """Return $MCP_TOOLS_BIN, the clone's bin/mcp-tools, or the one on PATH."""
    built = str(EXAMPLES.parent / "bin" / "mcp-tools")
    found = os.environ.get("MCP_TOOLS_BIN") or shutil.which(built) or shutil.which("mcp-tools")
    return found or sys.exit("Build the binary first: go build -o bin/mcp-tools ./cmd/mcp-tools")


def make_model(calls: Sequence[Call] = CALLS) -> BaseModelBackend:
    """Return OpenAI's model if there is a key, and otherwise one that makes these calls."""
    if os.environ.get("OPENAI_API_KEY"):
        return ModelFactory.create(ModelPlatformType.OPENAI, ModelType.DEFAULT)
    return ScriptedModel(calls)


def report(response: Any) -> None:
    """Print each call with what the model got back, then the model's answer."""
    for call in response.info["tool_calls"]:
        print(f"{call.tool_name}({json.dumps(call.args)}) -> {call.result}")
    print(response.msg.content)


class ScriptedModel(StubModel):
    """Makes the given calls, one a turn."""

    def __init__(self, calls: Sequence[Call]) -> None:
        super().__init__(ModelType.STUB)
        self.calls = calls

    def _run(self, messages: list[Any], *args: Any, **kwargs: Any) -> ChatCompletion:
        turn = sum(message["role"] == "tool" for message in messages)
        message: dict[str, Any] = {"role": "assistant", "content": "That is the end of the script."}
        if turn < len(self.calls):
            name, arguments = self.calls[turn]
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{turn}", "type": "function", "function": function}
            message.update(content=None, tool_calls=[call])
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return ChatCompletion.construct(id="scripted", choices=[choice])

    async def _arun(self, messages: list[Any], *args: Any, **kwargs: Any) -> ChatCompletion:
        return self._run(messages)
