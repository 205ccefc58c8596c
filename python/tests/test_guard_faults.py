"""Guarded functions that misbehave, and programs that die."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from harness.model import error_of
from harness.project import eventually, has_ended
from mcp_tools_camel import ToolError, ToolFailed


@pytest.fixture(params=["sync", "async"])
def call(request):
    def call(tool, **arguments):
        if request.param == "sync":
            return tool(**arguments)
        return asyncio.run(tool.async_call(**arguments))

    return call


def ping():
    print("this is not JSON")
    return "pong"


@pytest.mark.parametrize("error", [ValueError("private"), SystemExit("private")])
def test_an_exception_is_for_the_log_and_a_tool_error_for_the_model(project, guarded, call, error):
    def crash():
        raise error

    async def refuse():
        raise ToolError("Out of stock.")

    with guarded([crash, refuse, ping]) as tools:
        with pytest.raises(ToolFailed) as failure:
            call(tools[0])
        assert error_of(call(tools[1])) == {"kind": "tool-error", "message": "Out of stock."}
        assert call(tools[2]) == "pong"
    assert (failure.value.kind, failure.value.__cause__) == ("tool-failed", error)
    assert "private" not in str(failure.value)
    assert f"{type(error).__name__}: private ({__file__}" in project.cli("log", "--json")


def test_a_function_that_hangs_times_out_alone(project, guarded, call):
    release = threading.Event()

    def hang():
        release.wait()

    tools = guarded([hang, ping], tool_timeout=1)
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(call, tools[0])
        try:
            eventually(lambda: "tool-timeout" in project.cli("log"))
            assert call(tools[1]) == "pong"
        finally:
            release.set()
        with pytest.raises(ToolFailed, match="its effect may still happen"):
            hanging.result()


def test_an_async_function_is_cancelled_at_its_timeout(guarded, call):
    cancelled = threading.Event()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    with pytest.raises(ToolFailed, match="timed out"):
        call(guarded([hang], tool_timeout=0.5)[0])
    assert cancelled.wait(30)


def test_functions_may_call_guarded_tools(guarded, call):
    def outer(depth: int):
        return tools[1](depth=depth)

    async def inner(depth: int):
        return [tools[0](depth=depth - 1)] if depth else await tools[2].async_call()

    tools = guarded([outer, inner, ping], confirm=["*"], approval=lambda _: True)
    assert call(tools[0], depth=2) == [["pong"]]


@pytest.mark.parametrize("confirm", [[], ["slow"]])
def test_a_function_that_outlasts_the_wait_runs_once(project, guarded, confirm):
    runs, release = [], threading.Event()

    def slow():
        runs.append(1)
        release.wait()
        return "done"

    [tool] = guarded([slow], confirm=confirm, approval=lambda _: True, timeout=2)
    assert error_of(asyncio.run(tool.async_call()))["kind"] == "tool-running"
    release.set()
    assert (tool(), runs) == ("done", [1])

    # On its caller's thread it keeps the caller past the time, and then its value is given.
    release.clear()
    threading.Timer(2.5, release.set).start()
    assert (tool(), runs) == ("done", [1, 1])


def test_closing_in_a_loop_does_not_wait_for_a_function_that_needs_it(project, guarded):
    async def slow(event: str):
        await events[event].wait()

    async def main():
        with guarded([slow], **options) as tools:
            assert error_of(await tools[0].async_call(event="never"))["kind"] == "tool-running"
        async with guarded([slow], **options) as tools:
            assert error_of(await tools[0].async_call(event="soon"))["kind"] == "tool-running"
            asyncio.get_running_loop().call_later(0.1, events["soon"].set)

    events = {"never": asyncio.Event(), "soon": asyncio.Event()}
    options = {"confirm": ["slow"], "approval": lambda _: True, "timeout": 2}
    asyncio.run(main())
    ends = [json.loads(line)["outcome"] for line in project.cli("log", "--json").splitlines()]
    assert [end for end in ends if end != "approved"] == ["tool-failed", "ok"]


PROGRAM = """
import os, sys, time
from mcp_tools_camel import guard

def pay():
    print("started", flush=True)
    time.sleep(600 * ("hang" in sys.argv))
    return "paid"

def decide(request):
    print(request["id"], flush=True)
    time.sleep(600 * ("think" in sys.argv))
    return True

with guard([pay], confirm=["pay"], approval=decide) as tools:
    if "fork" in sys.argv and os.fork() == 0:
        time.sleep(600)
    print(tools[0](), flush=True)
"""


@pytest.fixture
def start(project):
    """Start the program, and kill it and its children after the test."""
    path = project.dir / "agent.py"
    path.write_text(PROGRAM)
    env = os.environ | {"MCP_TOOLS_BIN": str(project.binary)}

    def start(*args):
        argv = [sys.executable, path, *args]
        program = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, text=True)
        project.enter_context(program)
        project.callback(program.kill)
        return program

    return start


def kill(project, program):
    children = psutil.Process(program.pid).children()
    [server] = [child for child in children if "serve" in child.cmdline()]
    for fork in set(children) - {server}:
        project.callback(fork.send_signal, signal.SIGKILL)
    program.kill()
    eventually(lambda: has_ended(server.pid))


@pytest.mark.parametrize("args", [["hang"], ["hang", "fork"]])
def test_a_call_that_started_before_the_program_died_is_unknown(project, start, args):
    program = start(*args)
    request_id = program.stdout.readline().strip()
    assert program.stdout.readline() == "started\n"
    kill(project, program)
    assert [(r["id"], r["state"]) for r in project.approvals()] == [(request_id, "unknown")]
    [answer] = start().stdout.readlines()
    assert "outcome-unknown" in answer


def test_the_next_run_finds_a_pending_request(project, start):
    program = start("think")
    request_id = program.stdout.readline()
    kill(project, program)
    assert start().stdout.readlines() == [request_id, "started\n", "paid\n"]


def test_no_child_of_either_process_has_the_channel(project, guarded):
    list_own = "import os; print([os.readlink(e) for e in os.scandir('/proc/self/fd')])"
    look = {"name": "look", "description": "Look.", "command": ["python3", "-c", list_own]}
    project.configure(tools=[look], rules=None)

    def spawn():
        return subprocess.check_output([sys.executable, "-c", list_own], close_fds=False).decode()

    tools = guarded([spawn], manifest=project.manifest)
    [server] = [c for c in psutil.Process().children() if str(project.manifest) in str(c.cmdline())]
    descriptor = server.cmdline()[-1].rpartition(",")[2]
    channel = Path(f"/proc/{server.pid}/fd/{descriptor}")
    ours = tools.server._parent.channel._ends.reader.fileno()
    assert os.readlink(f"/proc/self/fd/{ours}").startswith("socket:")
    for tool in tools:
        seen = tool()
        assert "pipe:" in seen
        assert "socket:" not in seen
    # Only root may look at the server's descriptors at all.
    with pytest.raises(
        OSError, match="No such device" if os.getuid() == 0 else "Permission denied"
    ):
        channel.open()
