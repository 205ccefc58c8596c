"""A CAMEL agent that gets the tools of mcp-tools as plain function tools, through the bridge.

    pip install ./python
    python examples/camel_tools.py

The tools and their reviewer are in orders/. The model is scripted unless OPENAI_API_KEY is set.
"""

import os
import tempfile

from camel.agents import ChatAgent

from mcp_tools_camel import Server, camel_tools
from refund_task import MANIFEST, TASK, find_binary, make_model, report


def main(scratch: str) -> None:
    os.environ["SHOP_DB"] = f"{scratch}/shop.db"  # The server gets this process's environment.
    with Server.stdio(MANIFEST, binary=find_binary(), store=f"{scratch}/state.db") as server:
        agent = ChatAgent(model=make_model(), tools=[*camel_tools(server)])
        report(agent.step(TASK))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
