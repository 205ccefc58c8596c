"""Answers that take longer than the ten seconds for which stock CAMEL waits.

Time really passes here, so every scenario starts at once and the tests collect the outcomes.
"""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import Model, error_of, script
from harness.project import Project, eventually
from harness.stock import stock_agent

INVOICE = ("send_invoice", {"customer": "acme", "amount": 20})


def approval_after_15_seconds(project, connect):
    with connect() as ask, ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(INVOICE, retry=True))
        [request] = eventually(project.approvals)
        time.sleep(15)
        waiting, early = project.approvals(), project.invoices()
        project.cli("approvals", "approve", request["id"])
        *pending, result = step.result()
    assert [r["id"] for r in waiting] == [request["id"]]
    assert early == []
    assert {error_of(answer)["kind"] for answer in pending} == {"approval-pending"}
    assert "acme" in result
    assert project.invoices() == [("acme", 20)]


def tool_that_takes_12_seconds(project, connect):
    with connect() as ask, ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(("work", {"job": "report"}), retry=True))
        eventually(lambda: project.lines("started"))
        time.sleep(12)
        (project.dir / "finish").touch()
        *running, result = step.result()
    assert {error_of(answer)["kind"] for answer in running} == {"tool-running"}
    assert result == '{"job":"report"}'
    assert len(project.lines("started")) == 1


def agent_that_has_left(project, connect):
    with connect() as ask:
        [answer] = ask(script(INVOICE))
    assert error_of(answer)["kind"] == "approval-pending"
    [request] = project.approvals()
    project.cli("approvals", "approve", request["id"])
    time.sleep(2)  # Ten times as long as a decision may take to reach a waiting call.
    assert project.invoices() == []
    assert [r["state"] for r in project.approvals()] == ["approved"]

    with connect() as ask:
        [result] = ask(script(INVOICE))
    assert "acme" in result
    assert project.invoices() == [("acme", 20)]


CASES = [
    (scenario, transport)
    for scenario in (approval_after_15_seconds, tool_that_takes_12_seconds, agent_that_has_left)
    for transport in ("stdio", "http")
]


@pytest.fixture(scope="module")
def outcomes(binary, tmp_path_factory):
    def run(scenario, transport, folder):
        with Project(binary, folder) as project, contextlib.closing(Model()) as model:
            project.configure(approval="inbox")
            server = project.mcp_server(transport)
            scenario(project, lambda: stock_agent(model, server))

    with ThreadPoolExecutor(len(CASES)) as pool:
        yield {case: pool.submit(run, *case, tmp_path_factory.mktemp("slow")) for case in CASES}


@pytest.mark.parametrize(("scenario", "transport"), CASES)
def test_at_the_default_timeout(outcomes, scenario, transport):
    outcomes[scenario, transport].result()
