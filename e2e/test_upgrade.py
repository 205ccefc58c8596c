"""A store that the first release's own binary wrote, opened by this one."""

import json
import subprocess

import httpx
import pytest

from harness import programs
from harness.project import eventually

TOOLS = [
    {
        "name": name,
        "description": "Pay a bill.",
        "params": {"bill": {"type": "string"}},
        "confirm": name == "pay",
        # A bill whose name starts with "slow" runs until the file `finish` exists.
        "command": [
            "sh",
            "-c",
            'echo "$1" >> effects; case $1 in slow*) until [ -e finish ]; do sleep .05; done; esac',
            "sh",
            "{{bill}}",
        ],
    }
    for name in ("pay", "pay_unasked")
]


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    return programs.build_release("f4cc9f5", tmp_path_factory.mktemp("release"))


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "state.db")


def call(server, bill, *, tool="pay", run=None, token=None):
    """Make one request, and return its kind, and the id of the request that it left open."""
    params = {"name": tool, "arguments": {"bill": bill}}
    if token:
        params["_meta"] = {"mcp-tools/call": token}
    headers = {"Accept": "application/json, text/event-stream"} | ({"X-Run-Id": run} if run else {})
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = httpx.post(server.url, json=message, headers=headers, timeout=30).json()
    if "error" in reply:
        return reply["error"]["data"]["kind"], None
    result = reply["result"]
    if not result.get("isError"):
        return "ok", None
    kind = json.loads(result["content"][0]["text"])["error"]["kind"]
    return kind, result.get("_meta", {}).get("mcp-tools/call")


def entries(project):
    return [json.loads(line) for line in project.cli("log", "--json").splitlines()]


def settle(server, bill, **options):
    """Call until the answer is not that the tool is running, and return its kind."""
    return eventually(lambda: {call(server, bill, **options)[0]} - {"tool-running"}).pop()


def write_every_state(project):
    """Leave a request in each state, and return their ids by bill."""
    ids = {}

    def ask(server, bill, *decision, **options):
        kind, ids[bill] = call(server, bill, **options)
        assert kind == "approval-pending"
        if decision:
            project.cli("approvals", decision[0], ids[bill], *decision[1:])

    project.configure(approval={"inbox": {}, "expires": "1s"})
    ask(project.serve_http(), "expired")
    project.configure(approval="inbox")

    doomed = project.serve_http()
    ask(doomed, "slow, unknown", "approve")
    assert call(doomed, "slow, unknown")[0] == "tool-running"
    assert call(doomed, "slow, unasked", tool="pay_unasked")[0] == "tool-running"
    eventually(lambda: len(project.lines("effects")) == 2)
    doomed.process.kill()

    server = project.serve_http()
    ask(server, "pending")
    ask(server, "approved", "approve")
    ask(server, "approved in a run", "approve", run="job-17")
    ask(server, "edited", "approve", "--args", '{"bill": "édité"}')
    ask(server, "denied", "deny", "--reason", "Over budget.")
    ask(server, "revoked", "revoke")
    ask(server, "collected", "approve")
    assert settle(server, "collected") == "ok"
    ask(server, "slow, uncollected", "approve")
    assert call(server, "slow, uncollected")[0] == "tool-running"
    (project.dir / "finish").touch()
    eventually(
        lambda: {r["state"] for r in project.approvals()} == {"pending", "approved", "unknown"}
    )
    return server, ids


def test_a_released_store_opens_whole_and_its_approvals_run_once(project, first_release, store):
    project.env["MCP_TOOLS_STORE"] = store
    project.configure(tools=TOOLS, rules=None, answer_within="200ms")
    this_release, project.binary = project.binary, first_release
    old_server, ids = write_every_state(project)
    before = json.loads(project.cli("approvals", "list", "--all", "--json"))
    log_before = entries(project)
    states = {request["state"] for request in before}
    assert states == {"pending", "approved", "done", "denied", "revoked", "expired", "unknown"}

    project.binary = this_release
    after = json.loads(project.cli("approvals", "list", "--all", "--json"))
    for request in before + after:
        request["expires_at"] = request["expires_at"][:23]  # The store keeps microseconds.
    for old, new in zip(before, after, strict=True):
        assert {key: new[key] for key in old} == old
    # The old release entered an expiry or a crash only when a server came across it.
    assert entries(project)[: len(log_before)] == log_before
    assert "The chain is whole" in project.cli("log", "verify")

    # What is left running of the old release can spend nothing, and its commands say why.
    assert call(old_server, "approved")[0] == "internal-error"
    old_server.stop()
    old_list = subprocess.run(
        [first_release, "approvals", "list"], env=project.env, capture_output=True
    )
    assert b"newer release" in old_list.stderr

    server = project.serve_http()
    assert call(server, "pending") == ("approval-pending", ids["pending"])
    assert call(server, "denied")[0] == "approval-denied"
    assert call(server, "slow, uncollected")[0] == "ok"
    assert call(server, "slow, unknown")[0] == "outcome-unknown"
    assert settle(server, "slow, unasked", tool="pay_unasked") == "outcome-unknown"
    assert call(server, "approved in a run")[0] == "approval-pending"
    assert settle(server, "approved in a run", run="job-17") == "ok"
    assert settle(server, "approved", token=ids["approved"]) == "ok"
    assert settle(server, "edited") == "ok"

    for bill in ("approved", "collected"):
        kind, again = call(server, bill)
        assert kind == "approval-pending"
        request = json.loads(project.cli("approvals", "show", again, "--json"))
        assert request["previous"]["id"] == ids[bill]

    project.configure(tools=[tool | {"description": "Settle a bill."} for tool in TOOLS])
    assert call(project.serve_http(), "slow, unknown")[0] == "outcome-unknown"
    assert sorted(project.lines("effects")) == [
        "approved",
        "approved in a run",
        "collected",
        "slow, unasked",
        "slow, uncollected",
        "slow, unknown",
        "édité",
    ]
