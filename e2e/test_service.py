"""What only the binary can show of `serve`: signals, notifications, spans and its flags."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness.project import eventually, has_ended

ACCEPT = {"Accept": "application/json, text/event-stream"}
INVOICE = {"customer": "acme", "amount": 20}


def call(name, arguments, **more):
    params = {"name": name, "arguments": arguments, **more}
    return {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}


def post(server, message):
    return httpx.post(server.url, json=message, headers=ACCEPT, timeout=30, trust_env=False).text


def readiness(server):
    return httpx.get(server.url.replace("/mcp", "/readyz"), trust_env=False).status_code


def run(project, *args, message=None):
    """Run a command to its end, with a stdio client's handshake and message if there is one."""
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    lines = f"{json.dumps(hello)}\n{json.dumps(message)}\n" if message else ""
    options = {"cwd": project.dir, "env": project.env, "timeout": 30}
    return subprocess.run(
        [project.binary, *args], input=lines, capture_output=True, text=True, **options
    )


@pytest.mark.parametrize("signals", [1, 2])
def test_sigterm_waits_for_an_approved_tool_unless_repeated(project, signals):
    project.configure(rules=[{"tools": ["work"], "confirm": True}], answer_within=0)
    server = project.serve_http()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(post, server, call("work", {"job": "report"}))
        [tool] = eventually(lambda: project.lines("started"))
        server.process.terminate()
        eventually(lambda: readiness(server) == 503)
        if signals == 1:
            (project.dir / "finish").touch()
            assert "report" in answer.result()
        else:
            server.process.terminate()
        assert server.process.wait(30) == signals - 1
    eventually(lambda: has_ended(int(tool)))
    [request] = json.loads(project.cli("approvals", "list", "--all", "--json"))
    assert request["outcome"]["kind"] == ("ok" if signals == 1 else "tool-failed")


@pytest.mark.parametrize("public", [None, "http://localhost:9000/tools"])
@pytest.mark.parametrize("entry", ["stdio", "http", "call"])
def test_a_notice_links_to_the_review_page(project, sink, entry, public):
    project.configure(approval={"inbox": {"notify": {"slack": sink.url}}}, answer_within="100ms")
    flags, page = ["--public-url", public] if public else [], "http://127.0.0.1:8765"
    if entry == "http":
        server = project.serve_http(*flags)
        page = server.url.removesuffix("/mcp")
        post(server, call("send_invoice", INVOICE))
    elif entry == "stdio":
        run(project, "serve", *flags, message=call("send_invoice", INVOICE))
    else:
        argv = [project.binary, "call", "send_invoice", json.dumps(INVOICE), *flags]
        waiting = project.enter_context(subprocess.Popen(argv, cwd=project.dir, env=project.env))
        project.callback(waiting.terminate)
    _, notice = sink.posts.get(timeout=30)
    [request] = project.approvals()
    assert f"{public or page}/approvals#request={request['id']}" in notice.decode()


def test_spans_reach_a_collector_before_the_exit(project, sink, transport):
    project.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": sink.url, "OTEL_SERVICE_NAME": "shop-tools"}
    trace = "0123456789abcdef" * 2
    meta = {"traceparent": f"00-{trace}-{'1' * 16}-01"}
    message = call("print", {"text": "private-text"}, _meta=meta)
    if transport == "http":
        server = project.serve_http()
        assert "private-text" in post(server, message)
        server.stop()
    else:
        assert "private-text" in run(project, "serve", message=message).stdout
    posts = list(sink.posts.queue)
    assert {path for path, _ in posts} == {"/v1/traces"}
    # Protocol Buffers keep strings and ids as they are.
    spans = b"".join(body for _, body in posts)
    for part in (b"shop-tools", b"tools/call print", bytes.fromhex(trace)):
        assert part in spans
    assert b"private-text" not in spans


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--http :0", "--allow-unauthenticated"),
        ("--http=", "--http is an address"),
        ("--http 127.0.0.1:0 --caller bot", "the token's name"),
        ("--http 127.0.0.1:0 --run-id 1", "X-Run-Id"),
        ("--http 127.0.0.1:0 --tls-cert cert.pem", "tls-key"),
        ("--allowed-host tools.test", "needs --http"),
        ("--max-in-flight -1", "cannot be negative"),
        ("--public-url tools.test", "https://"),
    ],
)
def test_a_misused_flag_is_a_usage_error(project, flags, advice):
    done = run(project, "serve", *flags.split())
    assert done.returncode == 2
    assert advice in done.stderr
