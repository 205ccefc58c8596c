"""Other MCP servers behind the executor, as a stock CAMEL agent uses them."""

import json
import os
import shutil
import signal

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
