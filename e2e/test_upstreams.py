"""Other MCP servers behind the executor, as a stock CAMEL agent uses them."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from harness.model import error_of, script
from harness.programs import ROOT
from harness.project import eventually, has_ended
from harness.stock import stock_agent


def kill_upstream(script_name):
    """Kill the one descendant of this test that runs the script."""
    [upstream] = [
        child
        for child in psutil.Process().children(recursive=True)
        if not has_ended(child.pid) and any(arg.endswith(script_name) for arg in child.cmdline())
    ]
    os.kill(upstream.pid, signal.SIGKILL)
    eventually(lambda: not psutil.pid_exists(upstream.pid))


@pytest.fixture
def files(project, filesystem_server):
    """The folder that the filesystem server may use. Writing to it needs confirmation."""
    folder = project.dir / "files"
    folder.mkdir()
    (folder / "hello.txt").write_text("Hello")
    server = {"name": "files", "command": [*filesystem_server, str(folder)], "prefix": "files_"}
    project.configure(
        tools=None,
        databases=None,
        servers=[server],
        rules=[{"tools": ["files_write_file"], "confirm": True}],
    )
    return folder


def read(path):
    return "files_read_text_file", {"path": str(path), "head": None, "tail": None}


def test_a_write_to_the_filesystem_server_needs_confirmation(project, model, transport, files):
    project.configure(approval="inbox", answer_within="2s")
    target = files / "report.txt"
    write = ("files_write_file", {"path": str(target), "content": "Q3"})
    with stock_agent(model, project.mcp_server(transport)) as ask:
        [pending] = ask(script(write))
        assert error_of(pending)["kind"] == "approval-pending"
        assert not target.exists()

        [request] = project.approvals()
        project.cli("approvals", "approve", request["id"])
        *_, content = ask(script(write, read(target), retry=True))
    assert target.read_text() == "Q3"
    assert "Q3" in content
    assert len(model.tools) == len(json.loads(project.cli("export")))


def test_the_filesystem_server_is_restarted_when_killed(project, model, transport, files):
    hello = read(files / "hello.txt")
    with stock_agent(model, project.mcp_server(transport)) as ask:
        before, missing = ask(script(hello, read(files / "missing.txt")))
        kill_upstream("server-filesystem/dist/index.js")
        *_, after = ask(script(hello, retry=True))
    assert "Hello" in before
    assert error_of(missing)["kind"] == "tool-error"
    assert after == before


def test_an_image_does_not_reach_the_model_as_base64(project, model, files):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 40
    (files / "chart.png").write_bytes(picture)
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        [answer] = ask(script(("files_read_media_file", {"path": str(files / "chart.png")})))
    assert "attached as image/png" in answer
    assert base64.b64encode(picture).decode()[:40] not in answer


def test_the_fastmcp_example_confirms_its_write_and_survives_a_kill(project, model, transport):
    shutil.copytree(ROOT / "examples/fastmcp", project.dir, dirs_exist_ok=True)
    project.configure(approval={"command": ["python3", "reviewer.py"]})
    with stock_agent(model, project.mcp_server(transport)) as ask:
        added, missing = ask(
            script(
                ("add_note", {"title": "plan", "text": "Ship on Friday.", "tags": None}),
                ("read_note", {"title": "nothing"}),
            )
        )
        kill_upstream("notes.py")
        *_, note = ask(script(("read_note", {"title": "plan"}), retry=True))
    assert "Saved" in added
    assert error_of(missing)["kind"] == "tool-error"
    assert json.loads(note) == {"text": "Ship on Friday.", "tags": []}
    assert [request["tool"] for request in project.reviewed()] == ["add_note"]


PAYMENTS = """
import sys
from mcp.server.fastmcp import FastMCP

mcp = FastMCP("payments", port=int(sys.argv[1]), log_level="ERROR")

@mcp.tool()
def pay(vendor: str) -> str:
    with open("paid", "a") as log:
        print(vendor, file=log)
    return "Paid."

mcp.run("streamable-http")
"""


@contextmanager
def payments_server(folder, port):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, "-c", PAYMENTS, str(port)], cwd=folder) as server:
        try:
            eventually(listening)
            yield
        finally:
            server.kill()


def test_a_restarted_http_server_gets_each_call_once(project, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # FastMCP redirects /mcp/ to /mcp.
    server = {"name": "payments", "url": f"http://127.0.0.1:{port}/mcp/"}
    project.configure(tools=None, databases=None, rules=None, servers=[server])
    with ExitStack() as stack:
        with payments_server(project.dir, port):
            ask = stack.enter_context(stock_agent(model, project.mcp_server("stdio")))
            answers = ask(script(("pay", {"vendor": "acme"})))
        with payments_server(project.dir, port):
            answers += ask(script(("pay", {"vendor": "globex"})))
    assert answers == ["Paid.", "Paid."]
    assert project.lines("paid") == ["acme", "globex"]
