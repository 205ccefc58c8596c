"""Who decides and how often, from a manifest's rules to a CAMEL agent's calls."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness.model import error_of, results, script
from harness.programs import ROOT
from harness.project import eventually
from harness.stock import stock_agent
from mcp_tools_camel import Server, camel_tools


def pending(project):
    return [request for request in project.approvals() if request["state"] == "pending"]


class Refunds:
    """examples/refunds on HTTP, with its agent and its reviewers."""

    def __init__(self, project, model):
        self.project, self.model = project, model
        names = ["bot", "cfo", "controller", "desk"]
        project.env |= {f"{name.upper()}_TOKEN": f"{name}-token-1" for name in names}
        shutil.copytree(ROOT / "examples/refunds", project.dir, dirs_exist_ok=True)
        assert "warning" not in project.cli("check")
        self.pool = project.enter_context(ThreadPoolExecutor())
        self.url = project.serve_http().url

    def ask(self, *calls, run="monday"):
        """Start an agent's run, and return the future of its results."""
        server = self.project.enter_context(Server.http(self.url, token="bot-token-1", run_id=run))
        agent = self.model.agent(camel_tools(server))
        return self.pool.submit(lambda: results(agent.step(script(*calls))))

    def request(self):
        [request] = eventually(lambda: pending(self.project))
        return request

    def decide(self, reviewer, verb, request, **body):
        url = self.url.replace("/mcp", f"/approvals/api/requests/{request['id']}/{verb}")
        headers = {"Authorization": f"Bearer {reviewer}-token-1"}
        return httpx.post(url, json=body, headers=headers, trust_env=False)

    def refunded(self):
        [orders] = self.ask(("list_orders", {})).result(30)
        return {order["id"]: order["refunded"] for order in orders if order["refunded"]}


@pytest.fixture
def refunds(project, model):
    return Refunds(project, model)


def refund(order, amount):
    return "refund", {"order": order, "amount": amount}


def test_small_refunds_run_until_the_days_budget_is_used_whatever_the_run(refunds):
    refunds.ask(*(refund(order, 100) for order in range(1, 6))).result(30)
    assert refunds.refunded() == dict.fromkeys(range(1, 6), 100)

    answer = refunds.ask(refund(6, 0.01), run="a-new-run")
    request = refunds.request()
    [budget] = request["budgets"]
    assert (budget["spent"], budget["max"], budget["over"]) == (500, 500, True)
    assert refunds.decide("desk", "approve", request).status_code == 403
    assert 6 not in refunds.refunded()
    assert refunds.decide("controller", "approve", request).status_code == 200
    answer.result(30)
    assert refunds.refunded()[6] == 0.01


def test_a_larger_refund_needs_finance(refunds):
    answer = refunds.ask(refund(7, 150))
    request = refunds.request()
    assert request["reasons"] == [{"rule": "args.amount > 100"}]
    assert request["summary"] == "Refund 150 on order 7"
    assert json.loads(request["preview"]["content"])[0].keys() == {"item", "price", "refunded"}
    for verb in ("approve", "deny"):
        refused = refunds.decide("desk", verb, request)
        assert refused.status_code == 403
        assert "not-allowed" in refused.text
    assert refunds.decide("bot", "approve", request).status_code == 403
    assert refunds.refunded() == {}
    refunds.decide("cfo", "approve", request).raise_for_status()
    answer.result(30)
    assert refunds.refunded() == {7: 150}


def test_an_edit_from_150_to_4000_needs_two_of_finance(refunds):
    answer = refunds.ask(refund(8, 150))
    request, edit = refunds.request(), {"order": 8, "amount": 4000}
    assert refunds.decide("desk", "approve", request, edited_arguments=edit).status_code == 403
    edited = refunds.decide("cfo", "approve", request, edited_arguments=edit).json()
    assert edited["state"] == "pending"
    [unmet] = [needed for needed in edited["requirements"] if not needed["met"]]
    assert (unmet["quorum"], unmet["message"]) == (2, "Large refunds need two people.")
    assert refunds.decide("cfo", "approve", request, edits=1).status_code == 409
    assert refunds.refunded() == {}
    refunds.decide("controller", "approve", request, edits=1).raise_for_status()
    answer.result(30)
    assert refunds.refunded() == {8: 4000}


def test_the_refunds_example_runs_without_a_key(project):
    env = os.environ | {
        "MCP_TOOLS_BIN": str(project.binary),
        "PYTHONPATH": str(ROOT / "python/src"),
    }
    argv = [sys.executable, ROOT / "examples/refund_team.py"]
    done = subprocess.run(argv, cwd=project.dir, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    tasks = done.stdout.split("Refund ")[1:]
    assert [task.count(" approves\n") for task in tasks] == [0, 0, 0, 0, 0, 1, 1, 2]
    assert [task.count("desk is refused") for task in tasks] == [0, 0, 0, 0, 0, 1, 1, 1]
    assert all('"refunded"' in task for task in tasks)


def test_25_edits_under_src_take_one_decision(filesystem_server, project, model):
    work = project.dir / "work"
    (work / "src").mkdir(parents=True)
    inside, outside = [f"src/{n}.txt" for n in range(25)], ["setup.txt", "src/../setup.txt"]
    for path in inside + outside:
        (work / path).write_text("old")
    files = {"name": "files", "command": [*filesystem_server, str(work)], "prefix": "fs_"}
    files |= {"confirm": "writes", "exclude": ["move_file"]}
    project.configure(tools=None, databases=None, rules=None, approval="inbox", servers=[files])

    def edit(path):
        return "fs_edit_file", {"path": path, "edits": [{"oldText": "old", "newText": "new"}]}

    with (
        ThreadPoolExecutor() as pool,
        Server.stdio(project.manifest, binary=project.binary) as server,
    ):
        tools = camel_tools(server)

        def ask(*calls):
            return pool.submit(lambda: results(model.agent(tools).step(script(*calls))))

        assert "old" in str(ask(("fs_read_text_file", {"path": "setup.txt"})).result(30))
        assert "fs_move_file" not in [tool["function"]["name"] for tool in model.tools]

        edits = ask(*map(edit, inside))
        [first] = eventually(lambda: pending(project))
        assert first["reasons"] == [{"rule": "confirm: writes"}]
        project.cli("approvals", "approve", first["id"], "--allow", 'args.path.under("src")')
        edits.result(60)
        assert [(work / path).read_text() for path in inside] == ["new"] * 25

        for path in outside:
            answer = ask(edit(path))
            [request] = eventually(lambda: pending(project))
            assert request["arguments"]["path"] == path
            project.cli("approvals", "deny", request["id"])
            assert error_of(answer.result(30)[0])["kind"] == "approval-denied"
    assert (work / "setup.txt").read_text() == "old"
    [grant] = json.loads(project.cli("approvals", "grants", "--json"))
    assert grant["used"] == 24


TRIAGE = """
import json, sys
request = json.load(sys.stdin)
print(request["arguments"]["amount"], file=open("asked", "a"))
print(json.dumps({"approved": True} if request["arguments"]["amount"] <= 10 else {"defer": True}))
"""


@pytest.fixture
def team(project, sink):
    """The shop, where a program is asked first, and finance decides above 100."""
    project.env["FINANCE_TOKEN"] = "finance-token-1"
    desk, finance = {"slack": f"{sink.url}/desk"}, {"slack": f"{sink.url}/finance"}
    large = {"tools": ["send_invoice"], "reviewers": ["cfo"], "notify": finance}
    project.configure(
        answer_within="100ms",
        approval={"command": ["python3", "-c", TRIAGE], "inbox": {"notify": desk}},
        auth={"reviewers": [{"name": "cfo", "token": "${FINANCE_TOKEN}"}]},
        rules=[
            {"tools": ["send_invoice"], "confirm": True, "notify": desk},
            large | {"confirm": "args.amount > 100", "message": "Check the contract."},
            large | {"budget": {"sum": "args.amount", "max": 99, "per": "1d", "over": "confirm"}},
        ],
    )


def invoice(amount, customer="acme"):
    return "send_invoice", {"customer": customer, "amount": amount}


def test_a_program_is_asked_first_unless_a_rule_names_people(project, model, team):
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        ask(script(invoice(10), retry=True))
        assert project.invoices() == [("acme", 10)]

        ask(script(invoice(500), invoice(20)))
        eventually(lambda: "20" in project.lines("asked"))
        deferred, named = pending(project)
        project.cli("approvals", "approve", deferred["id"])
        ask(script(invoice(20), retry=True))
    assert project.invoices() == [("acme", 10), ("acme", 20)]
    assert project.lines("asked") == ["10", "20"]
    assert [request["id"] for request in pending(project)] == [named["id"]]


def test_each_place_is_told_once_why_and_who_decides(project, model, sink, team):
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        ask(script(invoice(20)))
        assert sink.posts.get(timeout=30)[0] == "/desk"
        ask(script(invoice(500, customer="finance-token-1")))
        notices = dict(sink.posts.get(timeout=30) for _ in range(2))
    assert sink.posts.empty()
    assert sorted(notices) == ["/desk", "/finance"]
    for notice in map(bytes.decode, notices.values()):
        assert "Needs cfo (args.amount &gt; 100). Check the contract." in notice
        assert "0 of 99 is spent" in notice
        assert "finance-token-1" not in notice
