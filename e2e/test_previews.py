"""What reviewers see of a call, with the real servers of examples/coding."""

import json
import os
import pty
import shutil
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import results, script
from harness.programs import ROOT
from harness.project import eventually
from harness.sandbox import has_landlock, require_landlock
from mcp_tools_camel import Server, camel_tools

POEM = "".join(f"line {n}\n" for n in range(120))


def pending(project):
    return [request for request in project.approvals() if request["state"] == "pending"]


def git(work, *args):
    return subprocess.check_output(["git", "-C", work, *args], text=True)


@pytest.fixture
def work(filesystem_server, project, monkeypatch):
    shutil.copytree(ROOT / "examples/coding", project.dir, dirs_exist_ok=True)
    if not has_landlock():
        project.configure(sandbox=None, tools=None)
    (project.dir / "bin").mkdir()
    (project.dir / "bin/mcp-server-filesystem").symlink_to(filesystem_server[1])  # As npm does.
    project.env["PATH"] += f"{os.pathsep}{project.dir}/bin"
    monkeypatch.setenv("PATH", project.env["PATH"])
    work = project.dir / "work"
    work.mkdir()
    (work / "poem.txt").write_text(POEM)
    git(work, "init", "--quiet")
    git(work, "add", ".")
    git(work, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "Begin")
    return work


@pytest.fixture
def ask(project, model, work):
    """Have a CAMEL agent make a call, and return its request and the future of its result."""
    with (
        ThreadPoolExecutor() as pool,
        Server.stdio(project.manifest, binary=project.binary) as server,
    ):
        tools = camel_tools(server)

        def ask(tool, **arguments):
            step = pool.submit(model.agent(tools).step, script((tool, arguments)))
            [request] = eventually(lambda: pending(project))
            return request, lambda: results(step.result(30))[0]

        yield ask


def changes(request):
    assert request["preview"]["format"] == "diff", request["preview"]
    lines = request["preview"]["content"].splitlines()
    return [line for line in lines if line[:1] in ("+", "-") and line[:3] not in ("+++", "---")]


def test_a_file_changed_after_the_approval_is_not_overwritten(project, model, work, ask):
    wanted = POEM.replace("line 60", "line 6O")
    stale, result = ask("fs_write_file", content=wanted, path="poem.txt")
    assert changes(stale) == ["-line 60", "+line 6O"]
    assert (stale["summary"], list(stale["arguments"])) == ("Write poem.txt", ["path", "content"])
    assert stale["effect"] == "the tool write_file of the MCP server files"

    (work / "poem.txt").write_text(POEM + "somebody else's line\n")
    said = project.cli("approvals", "approve", stale["id"])
    assert "unless its preview has changed" in said
    [fresh] = eventually(lambda: pending(project))
    assert (work / "poem.txt").read_text().endswith("somebody else's line\n")
    assert fresh["replaces"] == stale["id"]
    assert changes(fresh) == ["-line 60", "+line 6O", "-somebody else's line"]

    project.cli("approvals", "approve", fresh["id"])
    assert "somebody else" not in str(result())
    assert (work / "poem.txt").read_text() == wanted


def test_an_edit_and_a_commit_show_their_diffs(project, work, ask):
    edits = [{"oldText": "line 7\n", "newText": "line seven\n"}]
    request, result = ask("fs_edit_file", path="poem.txt", edits=edits, dryRun=False)
    assert changes(request) == ["-line 7", "+line seven"]
    assert (work / "poem.txt").read_text() == POEM
    project.cli("approvals", "approve", request["id"])
    result()

    git(work, "add", ".")
    request, result = ask("git_commit", repo_path=".", message="Spell it out")
    assert (request["summary"], changes(request)) == (
        "Commit: Spell it out",
        ["-line 7", "+line seven"],
    )
    project.cli("approvals", "approve", request["id"])
    result()
    assert "Spell it out" in git(work, "log", "--oneline")


def test_a_terminal_gets_colour_and_a_pager(project, work, ask):
    request, result = ask("fs_write_file", path="poem.txt", content=POEM + "\x1b[2Jmore\n")
    assert "\x1b" not in project.cli("approvals", "show", request["id"])

    ours, theirs = pty.openpty()
    project.callback(os.close, ours)
    project.callback(os.close, theirs)
    termios.tcsetwinsize(theirs, (24, 80))
    os.write(ours, b"\nd\nNo.\nq\n")
    env = project.env | {"PAGER": "cat > paged"}
    argv = [project.binary, "approvals", "watch"]
    with subprocess.Popen(argv, cwd=project.dir, env=env, stdin=theirs, stdout=theirs) as watch:
        project.callback(watch.kill)
        assert "approval-denied" in json.dumps(result())
        watch.terminate()
    paged = (project.dir / "paged").read_text()
    assert "│ \x1b[32m+\\u001b[2Jmore\x1b[0m\n" in paged
    assert paged.index("Write poem.txt") < paged.index("@@") < paged.index("│ line 0\n")


def test_the_shell_runs_unasked_and_cannot_change_the_project(project, model, work):
    require_landlock()
    scripts = ["git log --format=%s && grep -c line poem.txt", "echo x > poem.txt"]
    with Server.stdio(project.manifest, binary=project.binary) as server:
        calls = [("shell", {"script": text}) for text in scripts]
        read, write = results(model.agent(camel_tools(server)).step(script(*calls)))
    assert read.split() == ["Begin", str(POEM.count("line"))]
    assert f"in a sandbox, which allows only: read {work}," in write["error"]["message"]
    assert (work / "poem.txt").read_text() == POEM
    assert "warning" not in project.cli("check").replace("warning: fs_", "")
