"""A stock CAMEL agent, through a round-robin proxy, on replicas that share a real PostgreSQL."""

import contextlib
import http.client
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest

from harness.model import error_of, script
from harness.project import eventually
from harness.stock import stock_agent

INVOICE = ("send_invoice", {"customer": "acme", "amount": 20})


class Proxy(ThreadingHTTPServer):
    """Gives each request to the next replica, and to the one after it if that gives no answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.replicas = []
        self.turns = itertools.count()
        # The replica that was given each tool call.
        self.calls = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def send(self, method, path, body=None, headers=None):
        for _ in range(2 * len(self.replicas)):
            replica = self.replicas[next(self.turns) % len(self.replicas)]
            upstream = http.client.HTTPConnection(urlsplit(replica.url).netloc)
            with contextlib.suppress(ConnectionError), contextlib.closing(upstream):
                upstream.request(method, path, body, dict(headers or {}) | {"Host": "tools.test"})
                if b"tools/call" in (body or b""):
                    self.calls.append(replica)
                response = upstream.getresponse()
                return response, response.read()
        raise AssertionError("no replica answers")

    def review(self, method, path):
        headers = {"Authorization": "Bearer finance-token", "Content-Type": "application/json"}
        body = b"{}" if method == "POST" else None
        response, answer = self.send(method, f"/approvals/api/{path}", body, headers)
        assert response.status == 200, answer


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response, answer = self.server.send(self.command, self.path, body, self.headers)
        self.send_response(response.status)
        self.send_header("Content-Type", response.getheader("Content-Type", "text/plain"))
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


def start_replica(project):
    return project.serve_http("--public-url", "http://tools.test")


@pytest.fixture
def proxy(project, postgres_url):
    """Two replicas, started at the same moment on an empty database."""
    project.env["MCP_TOOLS_STORE"] = postgres_url
    project.configure(
        approval="inbox",
        answer_within="2s",
        auth={
            "agents": [{"name": "bot", "token": "bot-token"}],
            "reviewers": [{"name": "finance", "token": "finance-token"}],
        },
        rules=[{"tools": ["work"], "confirm": True}, {"tools": ["once"], "max_calls": 1}],
    )
    with Proxy() as proxy, ThreadPoolExecutor() as pool:
        proxy.replicas = list(pool.map(start_replica, [project, project]))
        yield proxy
        (project.dir / "finish").touch()
        project.close()  # Before the database goes.


@pytest.fixture
def ask(proxy, model):
    server = {
        "type": "streamable_http",
        "url": f"http://127.0.0.1:{proxy.server_port}/mcp",
        "headers": {"Authorization": "Bearer bot-token", "X-Run-Id": "run-1"},
    }
    with stock_agent(model, server) as ask:
        yield ask


def kill(replica):
    replica.process.kill()
    replica.process.wait()


def test_one_approval_is_one_effect_while_a_replica_is_replaced(project, proxy, ask):
    with ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(INVOICE, retry=True))
        [request] = eventually(project.approvals)
        eventually(lambda: len({replica.url for replica in proxy.calls}) == 2)
        kill(proxy.calls[-1])  # The one in which the agent is waiting.
        newcomer = start_replica(project)
        proxy.replicas.append(newcomer)
        eventually(lambda: newcomer in proxy.calls)
        waiting, early = project.approvals(), project.invoices()
        proxy.review("POST", f"requests/{request['id']}/approve")
        *again, result = step.result()

    assert [r["id"] for r in waiting] == [request["id"]]
    assert early == []
    assert {error_of(answer)["kind"] for answer in again} <= {"approval-pending", "tool-running"}
    assert "acme" in result
    assert project.invoices() == [("acme", 20)]
    entries = [json.loads(line) for line in project.cli("log", "--json").splitlines()]
    assert [(e["caller"], e["decided_by"]) for e in entries if e["outcome"] == "ok"] == [
        ("bot", "finance")
    ]


def test_a_tool_whose_replica_is_killed_is_not_run_again(project, proxy, ask):
    with ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(("work", {"job": "report"}), retry=True))
        [request] = eventually(project.approvals)
        proxy.review("POST", f"requests/{request['id']}/approve")
        [tool] = eventually(lambda: project.lines("started"))
        ancestors = {parent.pid for parent in psutil.Process(int(tool)).parents()}
        kill(next(r for r in proxy.replicas if r.process.pid in ancestors))
        *_, last = step.result()
    assert error_of(last)["kind"] == "outcome-unknown"
    assert project.lines("started") == [tool]


def test_replicas_share_a_runs_limit(proxy, ask):
    first, *rest = ask(script(*[("once", {})] * 4))
    assert first == "first"
    assert [error_of(answer)["kind"] for answer in rest] == ["run-limit-exceeded"] * 3
    assert len({replica.url for replica in proxy.calls}) == 2
