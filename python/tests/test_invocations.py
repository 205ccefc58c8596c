"""Agents that share a server never share an effect, and a retry never repeats one."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from camel.societies import RolePlaying
from camel.societies.workforce import Workforce
from camel.tasks import Task
from camel.toolkits import FileToolkit, MathToolkit, TerminalToolkit
from pydantic import BaseModel

from harness.model import error_of, results, script, text, tool_call
from harness.project import eventually
from mcp_tools_camel import camel_tools

INVOICE = ("send_invoice", {"customer": "acme", "amount": 20})
WORKERS = 3


def play_the_workforce(messages, calls=(INVOICE,)):
    """Answer as the planner, the coordinator or a worker, whichever is being asked."""
    prompt = next(m["content"] for m in reversed(messages) if m["role"] == "user")
    if "decompose a complex task" in prompt:
        return text("<tasks>" + "<task>Invoice Acme.</task>" * WORKERS + "</tasks>")
    if "assign multiple tasks" in prompt:
        tasks = re.findall(r"Task ID: (\S+)", prompt)
        workers = re.findall(r"^<([^>]+)>:<Clerk", prompt, re.MULTILINE)
        pairs = [{"task_id": t, "assignee_id": w} for t, w in zip(tasks, workers, strict=True)]
        return text(json.dumps({"assignments": pairs}))
    if "evaluate its quality" in prompt:
        return text(json.dumps({"quality_score": 100, "reasoning": "Sent.", "issues": []}))
    answers = [message["content"] for message in messages if message["role"] == "tool"]
    if len(answers) == len(calls):
        return text(json.dumps({"content": " | ".join(answers), "failed": False}))
    return tool_call(calls[len(answers)], f"call_{len(answers)}")


def make_workforce(model, tools):
    workforce = Workforce(
        "Billing",
        coordinator_agent=model.agent([]),
        task_agent=model.agent([]),
        new_worker_agent=model.agent([]),
    )
    for n in range(WORKERS):
        workforce.add_single_agent_worker(f"Clerk {n}", model.agent(tools))
    return workforce


class Parcel(BaseModel):
    kilos: int


def test_a_role_play_and_a_workforce_run_guarded_tools(project, guarded, model, monkeypatch):
    monkeypatch.chdir(project.dir)
    asked = []

    async def send_invoice(customer: str, amount: float):
        return f"sent to {customer}"

    def weigh(parcel: Parcel):
        return f"{parcel.kilos} kg"

    rule = {"tools": "send_invoice", "confirm": True, "summary": "Invoice {{customer}}"}
    project.configure(tools=None, rules=[rule])
    (project.dir / "note.txt").write_text("a note")
    terminal = TerminalToolkit(working_directory=".", clone_current_env=False)
    project.callback(terminal.cleanup)
    tools = guarded(
        [send_invoice, weigh, MathToolkit(), FileToolkit(working_directory="."), terminal],
        manifest=project.manifest,
        approval=lambda request: not asked.append(request["summary"]),
    )
    calls = [
        ("shell_exec", {"id": "a", "command": "cat note.txt"}),
        ("glob_files", {"pattern": "note.*"}),
        INVOICE,
        ("weigh", {"parcel": {"kilos": 2}}),
        ("math_add", {"a": 1, "b": 2}),
    ]
    answers = r"a note.*?note\.txt.*?sent to acme \| 2 kg \| 3"

    play = RolePlaying(
        "Clerk",
        "Manager",
        task_prompt="Invoice Acme.",
        with_task_specify=False,
        assistant_agent=model.agent(tools, system_message="You are a clerk."),
        user_agent=model.agent([], system_message="You are a manager."),
    )
    model.next_message = lambda messages: (
        play_the_workforce(messages, calls) if "clerk" in messages[0]["content"] else text("Go on.")
    )
    assert re.search(answers, play.step(play.init_chat())[0].msg.content)

    model.next_message = lambda messages: play_the_workforce(messages, calls)
    job = make_workforce(model, tools).process_task(Task(content="Send the invoices.", id="job"))
    assert len(re.findall(answers, job.result, re.DOTALL)) == WORKERS
    assert asked == ["Invoice acme"] * (1 + WORKERS)


def test_three_workers_that_make_the_same_call_get_three_effects(
    project, connect, model, monkeypatch
):
    monkeypatch.chdir(project.dir)
    project.configure(approval="inbox", answer_within="500ms")
    model.next_message = play_the_workforce
    workforce = make_workforce(model, camel_tools(connect()))

    pool = ThreadPoolExecutor()
    job = pool.submit(workforce.process_task, Task(content="Send the invoices.", id="job"))
    pool.shutdown(wait=False)
    eventually(lambda: job.done() or len(project.approvals()) == WORKERS, seconds=60)
    requests = project.approvals()
    assert len(requests) == WORKERS
    ids = {request["id"] for request in requests}
    for request in requests:
        assert set(request["twins"]) == ids - {request["id"]}
        assert request["id"] in project.cli("approvals", "show", request["twins"][0])

    for sent, request in enumerate(requests, 1):
        project.cli("approvals", "approve", request["id"])
        eventually(lambda sent=sent: len(project.invoices()) == sent)
    assert job.result().result.count("acme") == WORKERS
    assert project.invoices() == [("acme", 20)] * WORKERS


@pytest.mark.parametrize("answer_within", ["100ms", "8s"])
def test_retries_after_a_timeout_make_one_request_and_one_effect(
    project, connect, model, answer_within
):
    project.configure(approval="inbox", answer_within=answer_within)
    agent = model.agent(camel_tools(connect(), timeout=0.2))
    answers = results(agent.step(script(INVOICE, INVOICE, INVOICE)))
    assert [error_of(answer)["kind"] for answer in answers] == ["approval-pending"] * 3

    [request] = project.approvals()
    project.cli("approvals", "approve", request["id"])
    assert "acme" in str(results(agent.step(script(INVOICE, retry=True)))[-1])
    assert project.invoices() == [("acme", 20)]


def test_the_call_command_is_an_invocation_too(project):
    project.configure(approval="inbox")
    with ThreadPoolExecutor() as pool:
        name, arguments = INVOICE
        calls = [pool.submit(project.cli, "call", name, json.dumps(arguments)) for _ in range(2)]
        eventually(lambda: len(project.approvals()) == 2)
        for request in project.approvals():
            project.cli("approvals", "approve", request["id"])
        assert all("acme" in call.result() for call in calls)
    assert project.invoices() == [("acme", 20)] * 2
