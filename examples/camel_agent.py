"""A CAMEL agent that reaches mcp-tools through CAMEL's own MCPToolkit.

    python examples/camel_agent.py

The tools and their reviewer are in orders/. The model is scripted unless OPENAI_API_KEY is set.
"""

import asyncio
import tempfile

from camel.agents import ChatAgent
from camel.toolkits import MCPToolkit

from refund_task import MANIFEST, TASK, find_binary, make_model, report


async def main(scratch: str) -> None:
    # `mcp-tools config` prints an entry like this one for any manifest.
    server = {
        "command": find_binary(),
        "args": ["serve", "-f", str(MANIFEST), "--store", f"{scratch}/state.db"],
        "env": {"SHOP_DB": f"{scratch}/shop.db"},
    }
    async with MCPToolkit(config_dict={"mcpServers": {"orders": server}}) as toolkit:
        agent = ChatAgent(model=make_model(), tools=[*toolkit.get_tools()])
        report(await agent.astep(TASK))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch))
