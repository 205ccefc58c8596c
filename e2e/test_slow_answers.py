"""Answers that take longer than the ten seconds for which stock CAMEL waits.

Time really passes here, so every scenario starts at once and the tests collect the outcomes.
"""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import Model, error_of, script
from harness.project import Project, eventually
from harness.stock import stock_agent

INVOICE = ("send_invoice", {"customer": "acme", "amount": 20})
OTHER_INVOICE = ("send_invoice", {"customer": "globex", "amount": 30})


def wait_past_camels_timeout(model):
    """Return once the model has had two answers to its call, which come eight seconds apart."""
    eventually(lambda: len(model.requests) > 2, seconds=60)


def slow_approval(project, model, connect):
    with connect() as ask, ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(INVOICE, retry=True))
        [request] = eventually(project.approvals)
        wait_past_camels_timeout(model)
        waiting, early = project.approvals(), project.invoices()
        project.cli("approvals", "approve", request["id"])
        *pending, result = step.result()
    assert [r["id"] for r in waiting] == [request["id"]]
    assert early == []
    assert {error_of(answer)["kind"] for answer in pending} == {"approval-pending"}
    assert "acme" in result
    assert project.invoices() == [("acme", 20)]


def slow_tool(project, model, connect):
    with connect() as ask, ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(("work", {"job": "report"}), retry=True))
        eventually(lambda: project.lines("started"))
        wait_past_camels_timeout(model)
        (project.dir / "finish").touch()
        *running, result = step.result()
    assert {error_of(answer)["kind"] for answer in running} == {"tool-running"}
    assert result == '{"job":"report"}'
    assert len(project.lines("started")) == 1


def agent_that_has_left(project, model, connect):
    with connect() as ask:
        [answer] = ask(script(INVOICE))
    assert error_of(answer)["kind"] == "approval-pending"
    [request] = project.approvals()
    project.cli("approvals", "approve", request["id"])

    with connect() as ask, ThreadPoolExecutor() as pool:
        # A server that has acted on a later approval has had its chance to act on that one.
        step = pool.submit(ask, script(OTHER_INVOICE, retry=True))
        [later] = eventually(lambda: [r for r in project.approvals() if r["state"] == "pending"])
        project.cli("approvals", "approve", later["id"])
        step.result()
        assert project.invoices() == [("globex", 30)]
        waiting = [r["id"] for r in project.approvals() if r["state"] == "approved"]
        assert waiting == [request["id"]]

        [result] = ask(script(INVOICE))
    assert "acme" in result
    assert project.invoices() == [("globex", 30), ("acme", 20)]


CASES = [
    (scenario, transport)
    for scenario in (slow_approval, slow_tool, agent_that_has_left)
    for transport in ("stdio", "http")
]


@pytest.fixture(scope="module")
def outcomes(binary, tmp_path_factory):
    def run(scenario, transport, folder):
        with Project(binary, folder) as project, contextlib.closing(Model()) as model:
            project.configure(approval="inbox")
            server = project.mcp_server(transport)
            scenario(project, model, lambda: stock_agent(model, server))

    with ThreadPoolExecutor(len(CASES)) as pool:
        yield {case: pool.submit(run, *case, tmp_path_factory.mktemp("slow")) for case in CASES}


@pytest.mark.parametrize(("scenario", "transport"), CASES)
def test_at_the_default_timeout(outcomes, scenario, transport):
    outcomes[scenario, transport].result()
