"""Connecting, failing to connect, and the life of the stdio child."""

import os
import signal
import subprocess
import sys

import camel
import pytest
from camel.toolkits import FunctionTool

from harness.model import error_of
from harness.programs import ROOT
from harness.project import eventually, has_ended
from mcp_tools_camel import IntegrationError, Server, ToolFailed, camel_tool, camel_tools

TOKEN = "token-of-the-test-agent-0123456789"


def add_shell_tool(project, script, **keys):
    command = {"argv": ["sh", "-c", script], **keys}
    project.configure(tools=[{"name": "sh", "description": "Run.", "command": command}], rules=None)


def test_enter_returns_the_server(connect):
    server = connect()
    with server as entered:
        assert entered is server


@pytest.mark.parametrize("version", ["0.2.89", "0.2.9", "0.3.0", "0.3.0a1", "1.0", "unknown"])
def test_an_unsupported_camel_is_refused(connect, monkeypatch, version):
    monkeypatch.setattr(camel, "__version__", version)
    with pytest.raises(IntegrationError, match=f"CAMEL {version} is not supported"):
        camel_tools(connect())


def test_a_later_patch_of_camel_is_accepted(connect, monkeypatch):
    monkeypatch.setattr(camel, "__version__", "0.2.100a1")
    assert camel_tool(connect(), "once")() == "first"


def test_a_camel_without_async_call_is_refused(connect, monkeypatch):
    monkeypatch.delattr(FunctionTool, "async_call")
    with pytest.raises(IntegrationError, match="async_call"):
        camel_tools(connect())


def test_a_missing_binary_is_named(project):
    with pytest.raises(IntegrationError, match=r"absent.*No such file"):
        Server.stdio(project.manifest, binary=project.dir / "absent")


def test_a_bad_manifest_gives_the_servers_own_report(project):
    project.manifest.write_text("name: shop\ntols: []\n")
    with pytest.raises(IntegrationError, match=r"tools\.yaml:2.*tols"):
        Server.stdio(project.manifest, binary=project.binary)


def test_a_token_decides_what_is_exported(project):
    project.configure(auth={"agents": [{"name": "bot", "token": TOKEN, "tools": ["once"]}]})
    url = project.serve_http().url
    with Server.http(url, token=TOKEN) as server:
        [once] = camel_tools(server)
        assert once() == "first"
    for token, cause in [(None, "401"), ("wrong-secret", "401"), ("wrong\nsecret", "printable")]:
        with pytest.raises(IntegrationError, match=cause) as refusal:
            Server.http(url, token=token)
        assert "secret" not in str(refusal.value)


def test_a_wrong_url_says_what_is_wrong(project):
    running = project.serve_http()
    with pytest.raises(IntegrationError, match="must look like"):
        Server.http(running.url.removeprefix("http://"))
    with pytest.raises(IntegrationError, match="404"):
        Server.http(running.url + "x")
    with Server.http(running.url) as server:
        once = camel_tool(server, "once")
        running.stop()
        with pytest.raises(ToolFailed, match="no answer from"):
            once()
    with pytest.raises(IntegrationError, match="no answer from"):
        Server.http(running.url)


def test_limits_are_counted_in_the_named_run(project):
    url = project.serve_http().url

    def call_once(run_id):
        with Server.http(url, run_id=run_id) as server:
            return camel_tool(server, "once")()

    assert call_once("a") == call_once("b") == "first"
    assert error_of(call_once("a"))["kind"] == "run-limit-exceeded"


def test_stdio_options_reach_the_server(project):
    store = project.dir / "elsewhere.db"
    with Server.stdio(
        project.manifest, binary=project.binary, store=store, caller="bot", run_id="run-7"
    ) as server:
        camel_tool(server, "send_invoice")(customer="acme", amount=1)
    assert [(r["caller"], r["run_id"]) for r in project.reviewed()] == [("bot", "run-7")]
    assert store.exists()


def test_the_child_gets_the_callers_environment(project, monkeypatch):
    monkeypatch.setenv("SHOP_REGION", "north")
    add_shell_tool(project, "printenv REGION", env={"REGION": "${SHOP_REGION}"})
    with Server.stdio(project.manifest, binary=project.binary) as server:
        assert camel_tool(server, "sh")().strip() == "north"


def test_the_child_ends_with_the_block(project):
    add_shell_tool(project, "echo $PPID")
    with Server.stdio(project.manifest, binary=project.binary) as server:
        pid = int(camel_tool(server, "sh")())
        assert not has_ended(pid)
    assert has_ended(pid)


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_the_child_ends_with_the_interpreter(project, ending):
    add_shell_tool(project, "echo $PPID")
    program = f"""
import os
from mcp_tools_camel import Server, camel_tool
print(camel_tool(Server.stdio(binary={str(project.binary)!r}), "sh")(), flush=True)
{ending}
"""
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=project.dir,
        env=os.environ | {"PYTHONPATH": str(ROOT / "python/src")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Traceback" not in done.stderr
    eventually(lambda: has_ended(int(done.stdout)))


def test_calls_fail_once_the_child_has_died(project):
    add_shell_tool(project, "echo $PPID")
    with Server.stdio(project.manifest, binary=project.binary) as server:
        tool = camel_tool(server, "sh")
        os.kill(int(tool()), signal.SIGKILL)
        for _ in range(2):
            with pytest.raises(ToolFailed, match=r"exited with status -9$"):
                tool()
