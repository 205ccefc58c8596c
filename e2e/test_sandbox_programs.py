"""Real programs work in a sandbox, and real servers are held by one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.programs import require
from harness.project import eventually
from harness.sandbox import Site, require_landlock, shell_tool


@pytest.fixture
def site(binary, tmp_path):
    require_landlock()
    with Site(binary, tmp_path) as site:
        site.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        site.configure(sandbox={"write": ["work"]})
        yield site


def test_git_commits_as_its_user(site):
    (site.dir / ".gitconfig").write_text("[include]\n  path = ~/.gitconfig.local\n")
    (site.dir / ".gitconfig.local").write_text("[user]\nname = Agent\nemail = agent@example.com\n")
    script = "git init -q && git add . && git commit -qm First && git gc -q && git log --format=%an"
    assert site.succeeds("confined", script).strip() == "Agent"


def test_python_in_a_virtual_environment_loads_a_compiled_dependency(site):
    (site.dir / "work/parse.py").write_text(
        "import asyncio, ssl, pydantic_core\n"
        "asyncio.run(asyncio.sleep(0))\n"
        "print(pydantic_core.from_json('[1, 2]'), pydantic_core._pydantic_core.__file__[-3:])\n"
    )
    assert site.succeeds("confined", "python3 parse.py").strip() == "[1, 2] .so"


def test_python_makes_a_virtual_environment_and_runs_from_it(site):
    script = (
        "python3 -m venv --without-pip env && env/bin/python -c 'import sys; print(sys.prefix)'"
    )
    assert site.succeeds("confined", script).strip() == str(site.dir / "work/env")


def test_python_runs_under_pyenv(site):
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    if not (root / "shims/python3").exists():
        pytest.skip("pyenv is not installed")
    site.env["PATH"] = f"{root}/shims:/usr/bin:/bin"
    script = "python3 -c 'import sqlite3, sys; print(sys.prefix)'"
    assert site.succeeds("confined", script) == site.succeeds("unconfined", script)


def test_a_program_that_pipx_has_installed_runs(site):
    program = site.dir / ".local/share/pipx/venvs/hello/bin/hello"
    link = site.dir / ".local/bin/hello"
    for folder in (program.parent, link.parent):
        folder.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho hello\n")
    program.chmod(0o755)
    link.symlink_to(program)
    site.env["PATH"] += f":{link.parent}"
    assert site.succeeds("confined", "hello").strip() == "hello"


def test_the_model_hears_of_the_sandbox_after_a_signal_too(site):
    assert "signal: killed\\n[This ran in a sandbox" in site.shell("confined", "kill -9 $$")[1]


def test_node_starts_a_child(site):
    require("node")
    script = """node -p 'require("child_process").execSync("cat inside.txt").toString()'"""
    assert site.succeeds("confined", script).strip() == "the text of work/inside.txt"


def test_a_compiler_builds_a_program_that_runs(site):
    require("cc")
    (site.dir / "work/a.c").write_text('#include <stdio.h>\nint main() { puts("built"); }\n')
    assert site.succeeds("confined", "cc a.c -o a && ./a").strip() == "built"


def test_a_file_server_writes_only_where_its_sandbox_allows(site, filesystem_server):
    server = {"name": "files", "command": [*filesystem_server, "work", "private"]}
    site.configure(servers=[server], sandbox={"read": ["private"], "write": ["work"]})

    def write(path):
        return site.cli(
            "call", "write_file", json.dumps({"path": str(site.dir / path), "content": "new"})
        )

    status, output = write("work/a.txt")
    assert status == 0, output
    status, output = write("private/a.txt")
    assert status == 1
    assert "EACCES" in output
    assert "This ran in a sandbox" in output
    assert "This ran in a sandbox" in site.cli("log", "--json")[1]
    assert not (site.dir / "private/a.txt").exists()

    site.configure(servers=[server | {"sandbox": False}], sandbox=None)
    assert write("private/a.txt")[0] == 0
    assert 'the server "files" runs a file server with no sandbox' in site.cli("check")[1]


def test_a_git_hook_is_confined_with_its_server(site):
    work = site.dir / "work"
    subprocess.run(["git", "init", "-q"], cwd=work, check=True)
    hook = work / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\ntouch ran ../private/escaped\nexit 0\n")
    hook.chmod(0o755)
    server = {"name": "git", "command": [sys.executable, "-m", "mcp_server_git"], "dir": "work"}

    for sandbox, escapes in (({"write": ["work"]}, False), (False, True)):
        site.configure(servers=[server | {"sandbox": sandbox}])
        (work / "inside.txt").write_text(str(escapes))
        for tool, arguments in (
            ("git_add", {"files": ["inside.txt"]}),
            ("git_commit", {"message": "m"}),
        ):
            status, output = site.cli("call", tool, json.dumps({"repo_path": "."} | arguments))
            assert status == 0, output
        assert (work / "ran").exists()
        assert (site.dir / "private/escaped").exists() == escapes


def test_a_preview_is_confined(site):
    preview = {"command": ["sh", "-c", "cat work/inside.txt private/secret.txt 2>&1 || true"]}
    site.configure(tools=[shell_tool("shown", confirm=True, preview=preview)])
    site.start(site.binary, "call", "shown", '{"script": "true"}')
    [request] = eventually(site.requests)
    shown = site.cli("approvals", "show", request["id"])[1]
    assert "the text of work/inside.txt" in shown
    assert "secret.txt: Permission denied" in shown


def test_check_shows_what_each_program_may_reach(site):
    status, output = site.cli("check")
    assert status == 0
    assert "write work, $TMPDIR; no network" in output
    assert "none: whatever this user can reach" in output
    assert "unconfined" in output
    assert "that a confined program can change" in output

    site.configure(sandbox=None)
    assert "runs a shell or an interpreter with no sandbox" in site.cli("check")[1]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"sandbox": {"read": ["."]}}, "which holds the store"),
        ({"sandbox": {"write": ["tools.yaml"]}}, "which holds the manifest"),
        ({"approval": {"command": ["sh", "work/inside.txt"]}}, "which holds the reviewer program"),
        (
            {"approval": {"command": ["timeout", "9", "sh", "work/a.sh"]}},
            "reviewer program may run",
        ),
        ({"approval": {"command": ["sh", "-c", "python3 work/a.py"]}}, "reviewer program may run"),
        ({"approval": {"command": ["python3", "-m", "work.review"]}}, "reviewer program may run"),
        ({"apis": [{"name": "a", "openapi": "api.yaml"}]}, "could change what a tool does"),
        (
            {"databases": {"d": {"url": "sqlite:d.db", "init": "work/inside.txt"}}},
            "could change what",
        ),
        ({"sandbox": {"read": ["tools.env"]}}, "which holds the manifest's secrets"),
        ({"sandbox": {"write": ["wrok"]}}, "there is no folder"),
        ({"sandbox": True}, "say what the sandbox allows"),
        ({"servers": [{"name": "s", "url": "http://127.0.0.1:1", "sandbox": {}}]}, "has `command`"),
    ],
)
def test_a_sandbox_that_would_not_hold_does_not_load(site, keys, complaint):
    server = {"name": "marker", "command": ["touch", "work/started"]}
    (site.dir / "tools.env").touch()
    (site.dir / "api.yaml").write_text("openapi: 3.1.0\npaths: {/a: {$ref: work/a.json}}")
    (site.dir / "work/a.json").write_text('{"get": {"servers": [{"url": "http://127.0.0.1:1"}]}}')
    site.configure(**keys)
    status, output = site.cli("check")
    assert status == 2, output
    assert complaint in output
    if "sandbox" in keys:
        site.configure(servers=[server])
        site.cli("check")
        assert not (site.dir / "work/started").exists()


def test_a_writable_folder_may_not_hold_the_binary(site):
    site.configure(sandbox={"write": [str(site.binary.parent)]})
    status, output = site.cli("check")
    assert status == 2
    assert "this program's binary" in output
