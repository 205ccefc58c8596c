"""A running server takes up a changed manifest."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from harness.model import results, script
from harness.project import eventually
from harness.reloading import REFUSED, RELOADED, UPSTREAM, OverHTTP, OverStdio, outcome
from harness.stock import stock_agent
from mcp_tools_camel import Server, camel_tool, camel_tools

LIST_CHANGED = "notifications/tools/list_changed"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="this is promised on Linux")


def tool(name, script=None, **keys):
    command = ["sh", "-c", script or f"echo {name}"]
    return {"name": name, "description": "A test.", "command": command} | keys


def manifest(*names):
    return json.dumps({"name": "shop", "tools": [tool(name) for name in names]})


@pytest.fixture(autouse=True)
def _one_tool(project):
    project.manifest.write_text(manifest("first"))
    project.configure(approval="inbox", answer_within="200ms")


@pytest.fixture
def start(project, transport):
    return lambda: OverStdio(project) if transport == "stdio" else OverHTTP(project.serve_http())


def finish(server, name, answer=None, **arguments):
    """Make or resume a call, and return its outcome once it is not running any more."""
    answer = server.call(name, answer, **arguments)
    while outcome(answer) == "tool-running":
        answer = server.call(name, answer, **arguments)
    return outcome(answer)


def test_sighup_replaces_the_tools(project, start):
    server = start()
    project.configure(tools=[tool("second")])
    assert server.tools() == ["first"]
    assert RELOADED in server.reload()
    assert server.tools() == ["second"]
    assert finish(server, "second") == "second"
    assert server.call("first")["message"] == 'unknown tool "first"'


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"rules": [{"tools": ["secnod"], "confirm": True}]}, r"tools.yaml:1: .*secnod"),
        ({"servers": [{"name": "up", "command": ["false"]}]}, r"tools.yaml:1: .*up"),
        ({"name": "other"}, r"name.*restart"),
    ],
)
def test_a_refused_manifest_changes_nothing(project, start, change, reason):
    server = start()
    project.configure(tools=[tool("second")], **change)
    line = server.reload()
    assert REFUSED in line
    assert re.search(reason, json.loads(line)["reason"])
    assert server.tools() == ["first"]
    assert finish(server, "first") == "first"

    project.manifest.write_text(manifest("third"))
    assert RELOADED in server.reload()
    assert server.tools() == ["third"]


def test_schemas_and_answer_within_are_reloaded(project, start):
    slow = tool("slow", "sleep 0.5; echo done", output_schema={"type": "object"})
    project.configure(tools=[slow])
    server = start()
    assert "outputSchema" not in str(server.request("tools/list", {}))
    running = server.call("slow")
    assert outcome(running) == "tool-running"
    assert finish(server, "slow", running) == "done"
    project.configure(schemas="verbatim", answer_within=0)
    assert RELOADED in server.reload()
    assert "outputSchema" in str(server.request("tools/list", {}))
    assert outcome(server.call("slow")) == "done"


def test_a_reload_does_not_reset_a_limit(project, start):
    project.configure(rules=[{"tools": ["first"], "max_calls": 1}])
    server = start()
    assert finish(server, "first") == "first"
    assert RELOADED in server.reload()
    assert finish(server, "first") == "run-limit-exceeded"


def test_a_request_does_not_outlive_its_destination(project, start):
    project.configure(tools=[tool("pay", "echo staging >> effects", confirm=True)])
    server = start()
    pending = server.call("pay")
    project.cli("approvals", "approve", project.approvals()[0]["id"])
    project.configure(tools=[tool("pay", "echo production >> effects", confirm=True)])
    assert RELOADED in server.reload()
    assert outcome(server.call("pay", pending)) == "approval-denied"
    assert project.lines("effects") == []


def test_calls_of_removed_tools_are_answered(project):
    def agent(*tools):
        return {"agents": [{"name": "bot", "token": "bot-token", "tools": list(tools)}]}

    slow = tool("slow", "until [ -e gate ]; do sleep 0.02; done; echo done")
    pay = tool("pay", "echo paid >> effects", confirm=True)
    project.configure(tools=[tool("first"), slow, pay], auth=agent("slow", "pay"))
    server = OverHTTP(project.serve_http(), "bot-token")
    running, pending = server.call("slow"), server.call("pay")
    project.configure(tools=[tool("first")], auth=agent("first"))
    assert RELOADED in server.reload()
    (project.dir / "gate").touch()
    assert finish(server, "slow", running) == "done"
    assert outcome(server.call("pay", pending)) == "approval-denied"
    assert project.lines("effects") == []


def test_an_agent_cannot_resume_a_tool_that_it_has_lost(project):
    agent = {"name": "bot", "token": "bot-token"}
    pay = tool("pay", "echo paid >> effects", confirm=True)
    project.configure(tools=[tool("first"), pay], auth={"agents": [agent]})
    server = OverHTTP(project.serve_http(), "bot-token")
    pending = server.call("pay")
    project.configure(auth={"agents": [agent | {"tools": ["first"]}]})
    assert RELOADED in server.reload()
    project.cli("approvals", "approve", project.approvals()[0]["id"])
    # A forbidden tool is answered like one that does not exist.
    for name in ["pay", "absent"]:
        assert server.call(name, pending)["message"] == f'unknown tool "{name}"'
    assert project.lines("effects") == []


def test_tokens_rotate_and_a_request_stays_its_callers(project):
    def allow(*versions):
        agent = {"name": "bot", "tokens": [f"agent-{v}" for v in versions]}
        reviewer = {"name": "desk", "tokens": [f"reviewer-{v}" for v in versions]}
        project.configure(auth={"agents": [agent], "reviewers": [reviewer]})

    def statuses(version):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        agent, _ = server.fetch("/mcp", ping, f"agent-{version}")
        reviewer, _ = server.fetch("/approvals/api/requests", token=f"reviewer-{version}")
        return {agent, reviewer}

    project.configure(tools=[tool("pay", confirm=True)])
    allow("old")
    server = OverHTTP(project.serve_http(), "agent-old")
    pending = server.call("pay")
    assert (statuses("old"), statuses("new")) == ({200}, {401})
    allow("old", "new")
    server.reload()
    assert (statuses("old"), statuses("new")) == ({200}, {200})
    allow("new")
    server.reload()
    assert (statuses("old"), statuses("new")) == ({401}, {200})

    server.token = "agent-new"
    project.cli("approvals", "approve", project.approvals()[0]["id"])
    assert finish(server, "pay", pending) == "pay"


@pytest.mark.parametrize("flags", [[], ["--allow-unauthenticated"]])
def test_a_reload_closes_a_server_but_never_opens_it(project, flags):
    server = OverHTTP(project.serve_http(*flags))
    assert server.tools() == ["first"]
    project.configure(auth={"agents": [{"name": "bot", "token": "bot-token"}]})
    assert RELOADED in server.reload()
    assert server.call("first") == 401
    project.configure(auth=None, tools=[tool("second")])
    assert re.search(f"{REFUSED}.*no agents.*restart", server.reload())
    assert server.call("first") == 401
    server.token = "bot-token"
    assert server.tools() == ["first"]


def test_the_printed_link_lasts_until_there_is_a_reviewer(project):
    def links():
        return re.findall(r"#token=(\w+)", server.log.read_text())

    def status(token):
        return server.fetch("/approvals/api/requests", token=token)[0]

    server = OverHTTP(project.serve_http())
    server.reload()
    [link] = links()
    assert status(link) == 200
    project.configure(auth={"reviewers": [{"name": "desk", "token": "desk-token"}]})
    server.reload()
    assert status(link) == 401
    project.configure(auth=None)
    server.reload()
    assert [status(token) for token in links()] == [401, 200]


def test_the_port_and_notifications_are_reloaded(project, start):
    posts = []

    class Slack(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

    slack = project.enter_context(HTTPServer(("127.0.0.1", 0), Slack))
    threading.Thread(target=slack.serve_forever).start()
    project.callback(slack.shutdown)

    refuse = ["echo", '{"approved": false}']
    project.configure(tools=[tool("pay", confirm=True)], approval={"command": refuse})
    project.configure(answer_within="5s")
    server = start()
    assert outcome(server.call("pay")) == "approval-denied"
    notify = {"slack": f"http://127.0.0.1:{slack.server_port}/hook"}
    project.configure(approval={"inbox": {"notify": notify}}, answer_within="200ms")
    assert RELOADED in server.reload()
    assert outcome(server.call("pay")) == "approval-pending"
    assert project.approvals()[0]["id"] in eventually(lambda: posts)[0]


def test_new_secrets_are_masked_and_old_ones_stay_masked_in_the_log(project, start):
    def use_key(key):
        show = tool("show", command={"argv": ["printenv", "API_KEY"], "env": {"API_KEY": key}})
        crash = tool("crash", "echo cause old-key-1234 new-key-5678 >&2; kill -KILL $$")
        project.configure(tools=[show, crash], answer_within="5s")

    use_key("old-key-1234")
    server = start()
    use_key("new-key-5678")
    assert RELOADED in server.reload()
    assert outcome(server.call("show")) == "[redacted]"
    server.call("crash")
    assert "cause [redacted] [redacted]" in server.log.read_text()


def test_an_upstreams_new_tool_meets_the_rules_before_it_is_listed(project):
    project.configure(
        servers=[{"name": "up", "command": UPSTREAM}],
        rules=[{"tools": ["record*"], "confirm": True}],
    )
    server = OverStdio(project)
    project.manifest.write_text("a mistake, which is not read")
    finish(server, "add_tool", id="record_more")
    assert eventually(lambda: server.notifications) == [LIST_CHANGED]
    assert "record_more" in server.tools()
    assert outcome(server.call("record_more", id="1")) == "approval-pending"


def test_an_unchanged_upstream_is_kept(project):
    def upstreams():
        children = psutil.Process(server.process.pid).children(recursive=True)
        return [child.pid for child in children if child.cmdline() == UPSTREAM]

    project.configure(servers=[{"name": "up", "command": UPSTREAM}])
    server = OverStdio(project)
    [before] = upstreams()
    project.configure(tools=[tool("second")])
    assert RELOADED in server.reload()
    assert finish(server, "record", id="1") == "1"
    assert upstreams() == [before]
    project.configure(servers=None)
    assert RELOADED in server.reload()
    eventually(lambda: not psutil.pid_exists(before))


def test_the_bridge_goes_on_after_a_notification(project, model):
    with Server.stdio(project.manifest, binary=project.binary) as server:
        agent = model.agent(camel_tools(server))
        project.configure(tools=[tool("first", "echo changed"), tool("second")])
        hang_up_on_child(project)
        eventually(lambda: camel_tool(server, "first")() == "changed\n")
        assert results(agent.step(script(("first", {})))) == ["changed\n"]


def test_stock_camel_goes_on_after_a_notification(project, model):
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        project.configure(tools=[tool("first", "echo changed"), tool("second")])
        hang_up_on_child(project)
        eventually(lambda: ask(script(("first", {}))) == ["changed\n"])
        assert ask(script(("first", {}))) == ["changed\n"]


def hang_up_on_child(project):
    children = psutil.Process().children()
    [server] = [p for p in children if str(project.manifest) in str(p.cmdline())]
    server.send_signal(signal.SIGHUP)


@linux_only
@pytest.mark.parametrize("flags", [[], ["--http", "127.0.0.1:0"]], ids=["stdio", "http"])
def test_a_server_on_a_terminal_reloads_and_ends_with_the_terminal(project, flags):
    def await_output(text):
        seen = b""
        while text.encode() not in seen:
            seen += terminal.read(4096)

    ours, theirs = pty.openpty()
    terminal = project.enter_context(open(ours, "r+b", buffering=0))  # noqa: SIM115
    argv = ["setsid", "--ctty", project.binary, "serve", *flags]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    server = project.enter_context(subprocess.Popen(argv, cwd=project.dir, **streams))
    project.callback(server.kill)
    os.close(theirs)
    terminal.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    await_output("Review:" if flags else '"result"')
    for _ in range(2):
        server.send_signal(signal.SIGHUP)
        await_output(RELOADED)
    terminal.close()
    assert server.wait(30) >= 0  # It was not killed by the signal.


def write_in_place(path, text):
    path.write_text(text)


def rename_over(path, text):
    path.with_suffix(".tmp").write_text(text)
    path.with_suffix(".tmp").replace(path)


def rename_away_and_write(path, text):
    if path.exists():
        path.replace(path.with_suffix(".yaml~"))
    path.write_text(text)


def swap_like_kubernetes(path, text):
    link = path.with_name("..data")
    previous = link.resolve() if link.exists() else None
    version = path.with_name(f"..{abs(hash(text))}")
    version.mkdir()
    (version / path.name).write_text(text)
    path.with_name("..data_tmp").symlink_to(version.name)
    path.with_name("..data_tmp").replace(link)
    if previous:
        shutil.rmtree(previous)
    else:
        path.symlink_to(f"..data/{path.name}")


def write_through_a_link(path, text):
    if not path.is_symlink():
        path.symlink_to(path.parent.with_name("elsewhere.yaml"))
    path.write_text(text)


@pytest.mark.parametrize(
    "save",
    [
        write_in_place,
        rename_over,
        rename_away_and_write,
        swap_like_kubernetes,
        write_through_a_link,
    ],
)
def test_watch_follows_each_way_to_save(project, save):
    path = project.dir / "config/tools.yaml"
    path.parent.mkdir()
    save(path, manifest("first"))
    server = OverStdio(project, "--watch", "-f", str(path))
    save(path, manifest("second"))
    eventually(lambda: len(server.notifications) == 1)
    assert server.tools() == ["second"]
    save(path, manifest("third"))
    eventually(lambda: len(server.notifications) == 2)
    assert server.tools() == ["third"]
    assert len(server.reloads()) == 2


def test_watch_logs_a_mistake_once_although_the_log_is_in_its_folder(project):
    server = OverHTTP(project.serve_http("--watch"))
    project.manifest.unlink()
    assert "no such file" in eventually(server.reloads)[0]
    rename_over(project.manifest, "tools: [")
    eventually(lambda: len(server.reloads()) == 2)
    assert server.tools() == ["first"]
    rename_over(project.manifest, manifest("second"))
    eventually(lambda: RELOADED in server.reloads()[-1])
    assert server.tools() == ["second"]
    assert len(server.reloads()) == 3


@linux_only
def test_watch_never_serves_the_valid_first_half_of_a_file(project):
    server = OverStdio(project, "--watch")
    with project.manifest.open("w") as file:
        file.write(f"name: shop\ntools: {json.dumps([tool('pay')])}\n")
        file.flush()
        eventually(lambda: "open for writing" in server.log.read_text())
        assert server.tools() == ["first"]
        file.write("rules: [{tools: [pay], block: 'true'}]\n")
    eventually(lambda: server.notifications)
    assert outcome(server.call("pay")) == "guardrail-blocked"
