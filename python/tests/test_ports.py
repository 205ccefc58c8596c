"""A Python function, or the terminal, as the port."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest

from harness.model import error_of
from harness.terminal import Terminal
from mcp_tools_camel import Server, ToolFailed, camel_tool


@pytest.fixture
def pay(guarded):
    """Return a confirmed tool with the given port. Its effects are in `pay.paid`."""

    def make(approval, **options):
        def pay(amount: int):
            make.paid.append(amount)
            return "paid"

        return guarded([pay], confirm=["pay"], approval=approval, **options)[0]

    make.paid = []
    return make


def test_a_decision_may_edit_or_give_a_reason(pay):
    edited = pay(lambda _: {"approved": True, "edited_arguments": {"amount": 2}})(amount=1)
    assert "edited" in str(edited)
    refusal = error_of(pay(lambda _: {"approved": False, "reason": "Too much."})(amount=3))
    assert "Too much." in refusal["message"]
    assert error_of(pay(None)(amount=4))["kind"] == "approval-denied"
    assert pay.paid == [2]


@pytest.mark.parametrize(
    "answer", [None, "yes", 1, {}, {"approved": "true"}, {"approve": True}, object(), ValueError()]
)
def test_any_other_answer_runs_nothing(pay, answer):
    def decide(request):
        if isinstance(answer, Exception):
            raise answer
        return answer

    with pytest.raises(ToolFailed, match="did not run: the approval port failed"):
        pay(decide)(amount=1)
    assert pay.paid == []


def test_an_async_port_runs_on_the_callers_loop(pay):
    loops = []

    async def decide(request):
        loops.append(asyncio.get_running_loop())
        return True

    async def main():
        assert await tool.async_call(amount=1) == "paid"
        assert loops == [asyncio.get_running_loop()]

    tool = pay(decide)
    asyncio.run(main())
    assert tool(amount=2) == "paid"


def test_a_slow_port_is_asked_once_and_its_approval_is_held(pay):
    asked, release = [], threading.Event()
    tool = pay(lambda request: asked.append(request) or release.wait(), timeout=0.2)
    for _ in range(2):
        assert error_of(tool(amount=1))["kind"] == "approval-pending"
    release.set()
    while tool(amount=1) != "paid":
        pass
    assert (len(asked), pay.paid) == (1, [1])


def test_the_programs_port_replaces_the_manifests(project):
    server = Server.stdio(project.manifest, binary=project.binary, approval=lambda _: False)
    with server:
        refusal = camel_tool(server, "send_invoice")(customer="acme", amount=20)
    assert error_of(refusal)["kind"] == "approval-denied"
    assert project.reviewed() == []


def test_a_function_cannot_stand_in_for_named_reviewers(project, pay):
    project.configure(
        approval="inbox",
        auth={"reviewers": [{"name": "cfo", "token": "cfo-token-123"}]},
        rules=[{"tools": "pay", "confirm": True, "reviewers": ["cfo"]}],
    )
    tool = pay(lambda _: True, manifest=project.manifest, timeout=1)
    assert error_of(tool(amount=1))["kind"] == "approval-pending"
    assert pay.paid == []


PROGRAM = """
from mcp_tools_camel import guard

def note(text: str):
    return "noted"

with guard([note], confirm=["note"], approval="terminal") as tools:
    for text in ["one\\x1b[2J", "two", "three"]:
        print("result:", tools[0](text=text))
"""


def test_the_terminal_asks_about_each_call(project):
    env = os.environ | {"MCP_TOOLS_BIN": str(project.binary)}
    with Terminal([sys.executable, "-c", PROGRAM], env=env) as terminal:
        question = terminal.read_until("Run note? [y/N")
        assert "\\u001b[2J" in question
        assert "\x1b[2J" not in question
        terminal.type("y\ny\n")  # The second is typed before its question.
        assert "result: noted" in terminal.read_until("Run note? [y/N")
        terminal.type("Not now.\n")
        assert "Not now." in terminal.read_until("Run note? [y/N").partition("approval-denied")[2]
        terminal.type("\n")
        terminal.read_until("approval-denied")


def test_a_pipe_is_no_terminal(project):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        input="y\n",
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert "needs a terminal" in done.stderr
