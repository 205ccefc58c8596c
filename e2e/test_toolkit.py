"""Every outcome of a call, as a ChatAgent with CAMEL's own MCPToolkit records it."""

import json

import pytest

from harness.model import error_of, script
from harness.stock import stock_agent


@pytest.fixture(params=["astep", "step"])
def connect(request, project, model, transport):
    return lambda: stock_agent(model, project.mcp_server(transport), request.param)


def invoice(customer, amount=20):
    return "send_invoice", {"customer": customer, "amount": amount}


def test_values_reach_the_model(connect, model):
    with connect() as ask:
        text, value = ask(
            script(
                ("print", {"text": "Grüße; $(id)"}),
                ("echo", {"from_": "Oslo", "self_": None, "count": None}),
            )
        )
    assert text == "Grüße; $(id)"
    assert json.loads(value) == {"from": "Oslo", "count": 1}
    assert model.requests[-1]["messages"][-1]["content"] == value
    assert len(model.tools) == 8
    assert all(tool["function"]["strict"] for tool in model.tools)


def test_errors_reach_the_model_with_their_kind(connect, project):
    with connect() as ask:
        first, *failures = ask(
            script(
                ("once", {}),
                invoice("acme", -1),
                ("refuse", {}),
                invoice("denied"),
                invoice("acme", 20000),
                ("once", {}),
            )
        )
    assert first == "first"
    expected = [
        ("tool-args-invalid", "amount"),
        ("tool-error", "Out of stock."),
        ("approval-denied", "The account is closed."),
        ("guardrail-blocked", "Raise large invoices by hand."),
        ("run-limit-exceeded", "once"),
    ]
    for result, (kind, words) in zip(failures, expected, strict=True):
        assert error_of(result)["kind"] == kind
        assert words in error_of(result)["message"]
    assert [request["arguments"]["customer"] for request in project.reviewed()] == ["denied"]
    assert project.invoices() == []


def test_a_crash_and_a_timeout_are_raised_without_their_cause(connect, model):
    with connect() as ask:
        crash, hang, after = ask(script(("crash", {"note": "x"}), ("hang", {}), ("once", {})))
    assert crash.startswith("Tool execution failed: ")
    assert hang.startswith("Tool execution failed: ")
    assert after == "first"
    seen = json.dumps(model.requests[-1]["messages"])
    assert "private-cause" not in seen
    assert "signal" not in seen


def test_the_port_is_asked_once_and_its_decision_holds(connect, project):
    customers = ["approved", "denied", "edited"]
    with connect() as ask:
        approved, denied, edited = ask(script(*map(invoice, customers)))
    assert '{"customer":"approved","amount":20}' in approved
    assert error_of(denied)["kind"] == "approval-denied"
    assert json.loads(edited)["edited_arguments"] == {"customer": "edited", "amount": 5}
    assert [(r["tool"], r["arguments"]) for r in project.reviewed()] == [*map(invoice, customers)]
    assert project.invoices() == [("approved", 20), ("edited", 5)]


def test_without_a_port_the_call_is_denied(connect, project):
    project.configure(approval=None)
    with connect() as ask:
        [result] = ask(script(invoice("acme")))
    assert error_of(result)["kind"] == "approval-denied"
    assert project.invoices() == []


def test_the_output_of_config_connects_as_it_is(project, model):
    [server] = json.loads(project.cli("config"))["mcpServers"].values()
    with stock_agent(model, server) as ask:
        assert ask(script(("once", {}))) == ["first"]


def test_headers_name_the_caller_and_the_run(project, model):
    token = "token-of-the-test-agent-0123456789"
    project.configure(auth={"agents": [{"name": "bot", "token": token, "tools": ["send_*"]}]})
    headers = {"Authorization": f"Bearer {token}", "X-Run-Id": "job-17"}
    with stock_agent(model, project.mcp_server("http") | {"headers": headers}) as ask:
        ask(script(invoice("acme")))
    assert [tool["function"]["name"] for tool in model.tools] == ["send_invoice"]
    assert [(r["caller"], r["run_id"]) for r in project.reviewed()] == [("bot", "job-17")]


def test_an_approved_call_writes_to_postgresql(postgres_url, project, model):
    project.configure(databases={"shop": {"url": postgres_url, "init": "schema.sql"}})
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        [result] = ask(script(invoice("acme", 12.5)))
    assert '{"customer":"acme","amount":12.5}' in result
    assert not (project.dir / "shop.db").exists()
