"""What the server does to its own memory and to its children, seen from outside."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.project import eventually, has_ended

FAMILY = "sleep 300 & echo $! >> pids; echo $$ >> pids; wait"
TOOLS = [
    {"name": "flood", "command": ["sh", "-c", "yes | head -c 200000000"]},
    {"name": "family", "command": ["sh", "-c", FAMILY]},
    {"name": "brief_family", "timeout": "1s", "command": ["sh", "-c", FAMILY]},
    {
        "name": "pay",
        "confirm": True,
        "command": ["sh", "-c", "echo $$ >> pids; read _ < gate; echo paid >> effects"],
    },
]


class Client:
    """A bare MCP client on a server's stdio."""

    def __init__(self, project, **keys):
        tools = [tool | {"description": "A test."} for tool in TOOLS]
        project.configure(tools=tools, rules=None, **keys)
        pipe = subprocess.PIPE
        self.server = subprocess.Popen(
            [project.binary, "serve"], cwd=project.dir, env=project.env, stdin=pipe, stdout=pipe
        )
        project.callback(self.server.wait)
        project.callback(self.server.kill)
        self.send(id=0, method="initialize", params={"protocolVersion": "2025-11-25"})
        self.receive()

    def send(self, **message):
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()

    def call(self, tool):
        self.send(id=1, method="tools/call", params={"name": tool})

    def receive(self):
        return json.loads(self.server.stdout.readline())


def started(project, count):
    return eventually(lambda: len(pids := project.lines("pids")) == count and list(map(int, pids)))


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's /proc")
def test_a_flood_is_cut_and_never_held(project):
    client = Client(project, answer_within=0)
    client.call("flood")
    text = client.receive()["result"]["content"][0]["text"]
    assert len(text) <= 65536
    assert text.startswith("y\ny\n")
    assert "truncated" in text
    status = Path(f"/proc/{client.server.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) < 100_000


ENDINGS = {
    "timeout": lambda client: None,
    "cancel": lambda client: client.send(method="notifications/cancelled", params={"requestId": 1}),
    "end of input": lambda client: client.server.stdin.close(),
    "SIGTERM": lambda client: client.server.terminate(),
    "SIGKILL": lambda client: client.server.kill(),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_descendant_outlives_its_call(project, ending):
    client = Client(project, answer_within="1s" if ending == "end of input" else 0)
    client.call("brief_family" if ending == "timeout" else "family")
    pids = started(project, 2)
    ENDINGS[ending](client)
    eventually(lambda: all(map(has_ended, pids)))
    if ending in ("timeout", "cancel"):
        assert client.server.poll() is None
    elif ending != "SIGKILL":
        assert client.server.wait(30) == 0


def test_an_approved_tool_is_finished_and_recorded_after_its_agent_dies(project):
    subprocess.run(["mkfifo", project.dir / "gate"], check=True)
    client = Client(project, approval={"command": ["echo", '{"approved": true}']})
    client.call("pay")
    started(project, 1)
    client.server.stdout.close()
    client.server.stdin.close()
    client.server.send_signal(signal.SIGTERM)
    (project.dir / "gate").write_text("go\n")

    assert client.server.wait(30) == 0
    assert project.lines("effects") == ["paid"]
    [request] = json.loads(project.cli("approvals", "list", "--all", "--json"))
    assert request["state"] == "done"
    # Nobody has heard the outcome, so the next identical call gets it and runs nothing.
    project.cli("call", "pay")
    assert project.lines("effects") == ["paid"]
