"""Racing calls on two PostgreSQL replicas take no more than a grant or a budget has."""

import contextlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness.project import eventually

CALLS, USES, BUDGET = 200, 120, 500
PAY = {
    "name": "pay",
    "description": "Pay a bill.",
    "params": {"bill": {"type": "integer"}, "amount": {"type": "number"}},
    "command": ["sh", "-c", 'echo "$1 $2" >> effects', "sh", "{{bill}}", "{{amount}}"],
}
every_fate = pytest.mark.parametrize("kill", [False, True], ids=["both live", "one is killed"])


@pytest.fixture
def start(project, postgres_url):
    def start(*rules):
        project.env["MCP_TOOLS_STORE"] = postgres_url
        project.configure(tools=[PAY], rules=rules, approval="inbox", answer_within="2s")
        return [project.serve_http(), project.serve_http()]

    yield start
    project.close()  # Before the database goes.


def pay(client, replica, bill, amount):
    params = {"name": "pay", "arguments": {"bill": bill, "amount": amount}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Accept": "application/json, text/event-stream"}
    reply = client.post(replica.url, json=message, headers=headers).json()
    if "error" in reply:
        return reply["error"]["data"]["kind"]
    if reply["result"].get("isError"):
        return json.loads(reply["result"]["content"][0]["text"])["error"]["kind"]
    return "ok"


def race(project, replicas, amounts, kill):
    """Make every call at once, and return their answers. That of a lost one is None."""

    def call(bill):
        with contextlib.suppress(httpx.TransportError):
            return pay(client, replicas[bill % 2], bill, amounts[bill])

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    with (
        httpx.Client(timeout=60, limits=limits, trust_env=False) as client,
        ThreadPoolExecutor(CALLS) as pool,
    ):
        answers = pool.map(call, range(CALLS))
        if kill:
            eventually(lambda: len(project.lines("effects")) >= 10)
            replicas[0].process.kill()
        answers = list(answers)
    assert (None in answers) == kill
    return answers


def effects(project):
    bills = [line.split() for line in project.lines("effects")]
    assert len(dict(bills)) == len(bills), "a call ran twice"
    return {int(bill): float(amount) for bill, amount in bills}


@every_fate
def test_racing_calls_take_exactly_a_grants_uses(project, start, kill):
    replicas = start({"confirm": True})
    with httpx.Client(timeout=60, trust_env=False) as client:
        assert pay(client, replicas[1], -1, 1) == "approval-pending"
        [first] = project.approvals()
        allow = ["--allow", "args.amount == 1", "--uses", str(USES)]
        project.cli("approvals", "approve", first["id"], *allow)
        race(project, replicas, [1] * CALLS, kill)

        def grant():
            return json.loads(project.cli("approvals", "grants", "--all", "--json"))[0]

        # The survivor takes the uses of the calls that were lost before they took any.
        for bill in range(CALLS, CALLS + USES - grant()["used"]):
            assert pay(client, replicas[1], bill, 1) in ("ok", "tool-running")
        assert pay(client, replicas[1], -2, 1) in ("approval-pending", "run-limit-exceeded")
    replicas[1].stop()

    assert (grant()["used"], grant()["state"]) == (USES, "used-up")
    requests = json.loads(project.cli("approvals", "list", "--all", "--json"))
    granted = [request for request in requests if request.get("decision", {}).get("grant")]
    done = {request["arguments"]["bill"] for request in granted if request["state"] == "done"}
    assert len(granted) == USES
    assert done <= effects(project).keys() <= {request["arguments"]["bill"] for request in granted}
    assert kill or len(effects(project)) == USES
    assert "The chain is whole" in project.cli("log", "verify")


@every_fate
def test_racing_calls_never_pass_a_budget(project, start, kill):
    replicas = start({"budget": {"sum": "args.amount", "max": BUDGET, "per": "1d"}})
    amounts = random.Random(1).choices([2.5, 5, 7.25, 10], k=CALLS)
    answers = race(project, replicas, amounts, kill)
    replicas[1].stop()

    spent = sum(effects(project).values())
    lost = sum(amount for amount, answer in zip(amounts, answers, strict=True) if answer is None)
    refused = [amounts[i] for i, answer in enumerate(answers) if answer == "run-limit-exceeded"]
    assert spent <= BUDGET
    # No call was refused that there was room for.
    assert spent + lost + min(refused) > BUDGET
