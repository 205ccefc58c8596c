"""A stdio MCP server that starts quickly, and whose tools can change. Run it as a program.

`record` appends its `id` to the file `effects`, after waiting for the file that `gate` names.
`add_tool` makes the server offer one more such tool, under the name `id`.
"""

import json
import sys
import threading
import time
from pathlib import Path
from typing import Any

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}, "gate": {"type": "string"}}}
names = ["record", "add_tool"]
output = threading.Lock()


def send(**message: Any) -> None:
    with output:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name: str, arguments: dict[str, str]) -> dict[str, Any]:
    if name == "add_tool":
        names.append(arguments["id"])
        send(method="notifications/tools/list_changed")
    else:
        while not Path(arguments.get("gate", ".")).exists():
            time.sleep(0.02)
        with Path("effects").open("a") as effects:
            effects.write(arguments["id"] + "\n")
    return {"content": [{"type": "text", "text": arguments["id"]}]}


def answer(request: dict[str, Any]) -> None:
    result: dict[str, Any]
    match request["method"]:
        case "initialize":
            result = {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "upstream", "version": "1"},
            }
        case "tools/list":
            tool = {"description": "A test.", "inputSchema": SCHEMA}
            result = {"tools": [tool | {"name": name} for name in names]}
        case "tools/call":
            result = call(request["params"]["name"], request["params"]["arguments"])
        case "ping":
            result = {}
        case _:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
            return
    send(id=request["id"], result=result)


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message:
            threading.Thread(target=answer, args=[message], daemon=True).start()
