"""Calls that take time: waited out, handed over, run side by side, cancelled."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import error_of, results, script
from harness.project import eventually, has_ended
from mcp_tools_camel import Server, ToolFailed, camel_tool, camel_tools

INVOICE = {"customer": "acme", "amount": 20}
WORK = ("work", {"job": "report"})

# Long enough for the server to answer "call again" several times.
SEVERAL_ANSWERS = 0.5


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)


@pytest.fixture(autouse=True)
def quick_answers(project):
    project.configure(approval="inbox", answer_within="100ms")


def test_a_slow_reviewer_is_waited_out(project, connect, model, ask, pool):
    step = pool.submit(ask, model.agent(camel_tools(connect())), ("send_invoice", INVOICE))
    [request] = eventually(project.approvals)
    time.sleep(SEVERAL_ANSWERS)
    assert not step.done()
    project.cli("approvals", "approve", request["id"])
    [result] = step.result()
    assert "acme" in str(result)
    assert project.invoices() == [("acme", 20)]
    assert len(model.requests) == 2


def test_a_late_denial_comes_back(project, connect, pool):
    call = pool.submit(camel_tool(connect(), "send_invoice"), **INVOICE)
    [request] = eventually(project.approvals)
    time.sleep(SEVERAL_ANSWERS)
    project.cli("approvals", "deny", request["id"], "--reason", "Not this month.")
    assert error_of(call.result())["kind"] == "approval-denied"
    assert "Not this month." in error_of(call.result())["message"]
    assert project.invoices() == []


def test_a_slow_tool_is_waited_out(project, connect, model, ask, pool):
    step = pool.submit(ask, model.agent(camel_tools(connect())), WORK)
    eventually(lambda: project.lines("started"))
    time.sleep(SEVERAL_ANSWERS)
    (project.dir / "finish").touch()
    assert step.result() == [{"job": "report"}]
    assert len(project.lines("started")) == 1


def test_a_tiny_answer_within_is_no_busy_loop(project, connect, monkeypatch):
    project.configure(answer_within="1ms")
    server = connect(timeout=0.5)
    work = camel_tool(server, "work")
    sent, request = [], server._transport.request
    monkeypatch.setattr(server._transport, "request", lambda *a: sent.append(a) or request(*a))
    assert error_of(work(job="report"))["kind"] == "tool-running"
    (project.dir / "finish").touch()
    assert len(sent) <= 12


@pytest.mark.parametrize("where", ["server", "tools"])
def test_a_timeout_hands_the_wait_to_the_model(project, connect, model, where):
    if where == "server":
        tools = camel_tools(connect(timeout=0.2))
    else:
        tools = camel_tools(connect(), timeout=0.2)
    agent = model.agent(tools)
    calls = [("send_invoice", INVOICE), WORK]
    answers = results(agent.step(script(*calls)))
    assert [error_of(answer)["kind"] for answer in answers] == ["approval-pending", "tool-running"]

    [request] = project.approvals()
    project.cli("approvals", "approve", request["id"])
    (project.dir / "finish").touch()
    assert results(agent.step(script(*calls, retry=True)))[-1] == {"job": "report"}
    assert project.invoices() == [("acme", 20)]
    assert len(project.lines("started")) == 1


def test_calls_run_side_by_side_and_leave_the_loop_free(project, connect, model):
    tools = camel_tools(connect())
    jobs = [{"job": str(n)} for n in range(4)]

    async def main():
        steps = asyncio.gather(*(model.agent(tools).astep(script(("work", j))) for j in jobs))
        await asyncio.to_thread(eventually, lambda: len(project.lines("started")) == len(jobs))
        (project.dir / "finish").touch()
        return await steps

    assert [results(response) for response in asyncio.run(main())] == [[job] for job in jobs]


def cancel_astep(agent, call, once):
    """Cancel an agent's step after a condition has held for a while, and return its value."""

    async def main():
        step = asyncio.create_task(agent.astep(script(call)))
        value = await asyncio.to_thread(eventually, once)
        await asyncio.sleep(SEVERAL_ANSWERS)
        step.cancel()
        with pytest.raises(asyncio.CancelledError):
            await step
        return value

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("answer_within", "pause"),
    [("8s", 0), ("200ms", 0), ("200ms", 60)],
    ids=["in the first request", "in a later request", "between requests"],
)
def test_cancelling_stops_the_tool(project, connect, model, monkeypatch, answer_within, pause):
    project.configure(answer_within=answer_within)
    monkeypatch.setattr("mcp_tools_camel._call._MIN_SECONDS_BETWEEN_REQUESTS", pause)
    server = connect()
    [pid] = cancel_astep(model.agent(camel_tools(server)), WORK, lambda: project.lines("started"))
    eventually(lambda: has_ended(int(pid)))
    assert camel_tool(server, "once")() == "first"


def test_cancelling_stops_the_wait_for_approval(project, connect, model):
    project.configure(answer_within=0)
    agent = model.agent(camel_tools(connect()))
    [request] = cancel_astep(agent, ("send_invoice", INVOICE), project.approvals)
    time.sleep(0.5)  # Nothing signals that the server has seen the cancellation.
    project.cli("approvals", "approve", request["id"])
    time.sleep(0.5)  # A decision reaches a waiting call within 200 ms.
    assert [r["state"] for r in project.approvals()] == ["approved"]
    assert project.invoices() == []


def test_closing_fails_the_calls_in_progress(project, connect, pool):
    server = connect()
    send = camel_tool(server, "send_invoice")
    call = pool.submit(send, **INVOICE)
    eventually(project.approvals)
    server.close()
    with pytest.raises(ToolFailed, match="closed"):
        call.result()
    with pytest.raises(ToolFailed, match="closed"):
        send(**INVOICE)


def test_a_wait_survives_a_restart_of_the_http_server(project, pool):
    first = project.serve_http()
    with Server.http(first.url) as server:
        call = pool.submit(camel_tool(server, "send_invoice"), **INVOICE)
        [request] = eventually(project.approvals)
        time.sleep(SEVERAL_ANSWERS)
        first.stop()
        project.serve_http(address=first.url.split("/")[2])
        project.cli("approvals", "approve", request["id"])
        assert "acme" in str(call.result())
    assert project.invoices() == [("acme", 20)]


def test_a_timeout_does_not_wait_for_answer_within(project, connect):
    project.configure(approval="inbox", answer_within="1h")
    send = camel_tool(connect(), "send_invoice", timeout=0.2)
    assert error_of(send(customer="acme", amount=20))["kind"] == "approval-pending"
