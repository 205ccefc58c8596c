"""Agents whose model streams, for which CAMEL has other code that calls the tools."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import error_of, results, script
from harness.project import eventually
from mcp_tools_camel import camel_tools

INVOICE = ("send_invoice", {"customer": "acme", "amount": 20})


@pytest.fixture(params=["astep", "step"])
def stream(request, model):
    """Have a streaming agent make calls, under each way to step it, and return their results."""

    async def collect(agent, prompt):
        return [response async for response in await agent.astep(prompt)]

    def stream(tools, *calls, **options):
        agent = model.agent(tools, stream=True, stream_accumulate=True, **options)
        if request.param == "step":
            responses = list(agent.step(script(*calls)))
        else:
            responses = asyncio.run(collect(agent, script(*calls)))
        assert [response.msg.content for response in responses] == ["Done", "Done.", "Done."]
        return results(responses[-1])

    return stream


def test_values_and_errors_come_back(connect, model, stream):
    echoed, refused, failure = stream(
        camel_tools(connect()),
        ("echo", {"from": "Tromsø", "self": "me"}),
        ("refuse", {}),
        ("crash", {"note": "private-argument"}),
    )
    assert echoed == {"from": "Tromsø", "self": "me", "count": 1}
    assert error_of(refused)["kind"] == "tool-error"
    assert "crash" in failure["error"]
    assert "private" not in failure["error"]
    shown = [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "tool"]
    assert shown == [str(result) for result in (echoed, refused, failure)]


def test_a_confirmed_call_waits_for_its_approval_and_runs_once(project, connect, model, stream):
    project.configure(approval="inbox", answer_within="100ms")
    pool = ThreadPoolExecutor()
    step = pool.submit(stream, camel_tools(connect()), INVOICE)
    pool.shutdown(wait=False)
    [request] = eventually(project.approvals)
    assert project.invoices() == []
    project.cli("approvals", "approve", request["id"])
    [result] = step.result()
    assert "acme" in str(result)
    assert project.invoices() == [("acme", 20)]
    assert len(model.requests) == 2


def test_the_wait_ends_before_camels_own_limit(project, connect, stream):
    project.configure(approval="inbox", answer_within=0)
    tools = camel_tools(connect())
    [answer] = stream(tools, INVOICE, tool_execution_timeout=8)
    assert error_of(answer)["kind"] == "approval-pending"
    [request] = project.approvals()
    project.cli("approvals", "approve", request["id"])
    assert project.invoices() == []
    stream(tools, INVOICE)
    assert project.invoices() == [("acme", 20)]
