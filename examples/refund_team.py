"""A CAMEL agent makes a day's refunds under the rules of refunds/tools.yaml, and people decide.

    pip install ./python
    python examples/refund_team.py

The script plays the reviewers, by the commands that they would type. The model is scripted unless
OPENAI_API_KEY is set.
"""

import contextlib
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from camel.agents import ChatAgent

from mcp_tools_camel import Server, camel_tools
from refund_task import EXAMPLES, find_binary, make_model

REFUNDS = {1: 100, 2: 100, 3: 100, 4: 100, 5: 100, 6: 20, 7: 150, 8: 4000}
REVIEWERS = ("desk", "cfo", "controller")
TOKENS = {name: secrets.token_hex(32) for name in ("bot", *REVIEWERS)}


@contextlib.contextmanager
def serving(scratch: str) -> Iterator[str]:
    """Run the server on a free port, and yield its address."""
    env = os.environ | {f"{name.upper()}_TOKEN": token for name, token in TOKENS.items()}
    env |= {"SHOP_DB": f"{scratch}/shop.db", "MCP_TOOLS_STORE": f"{scratch}/state.db"}
    argv = [find_binary(), "serve", "--http", "127.0.0.1:0", "--log-level", "warn"]
    folder = EXAMPLES / "refunds"
    with subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if listening := re.search(r"MCP: +(http\S+)/mcp", line):
                    yield listening[1]
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            process.terminate()


def approvals(url: str, reviewer: str, *args: str) -> subprocess.CompletedProcess[str]:
    """Run `mcp-tools approvals` with a reviewer's token."""
    argv = [find_binary(), "approvals", *args, "--server", url, "--json"]
    env = os.environ | {"MCP_TOOLS_TOKEN": TOKENS[reviewer]}
    return subprocess.run(argv, env=env, capture_output=True, text=True)


def review(url: str, request: dict[str, Any]) -> None:
    """Have one reviewer after another approve a request, until it has the approvals it needs."""
    for reason in request["reasons"]:
        print(f"  asks: {reason.get('message', reason['rule'])}")
    for reviewer in REVIEWERS:
        done = approvals(url, reviewer, "approve", request["id"])
        if done.returncode != 0:
            print(f"  {reviewer} is refused: {done.stderr.strip()}")
            continue
        print(f"  {reviewer} approves")
        if json.loads(done.stdout)["state"] != "pending":
            return


def refund(url: str, order: int, amount: int) -> None:
    """Give the agent one task, as a run of its own, and review what it asks meanwhile."""
    task = f"Refund {amount} on order {order}."
    print(task)
    model = make_model([("refund", {"order": order, "amount": amount})])
    server = Server.http(f"{url}/mcp", token=TOKENS["bot"], run_id=f"ticket-{order}")
    with ThreadPoolExecutor() as pool, server:
        step = pool.submit(ChatAgent(model=model, tools=[*camel_tools(server)]).step, task)
        while wait([step], timeout=0.2).not_done:
            for request in json.loads(approvals(url, "cfo", "list").stdout):
                if request["state"] == "pending":
                    review(url, request)
    response: Any = step.result()
    for call in response.info["tool_calls"]:
        print(f"  {call.tool_name} -> {json.dumps(call.result)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, serving(scratch) as url:
        for order, amount in REFUNDS.items():
            refund(url, order, amount)


if __name__ == "__main__":
    main()
