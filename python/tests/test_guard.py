"""A program's own functions and CAMEL's toolkits, behind `guard`."""

import asyncio
import contextvars
import datetime
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from camel.toolkits import FileToolkit, FunctionTool, MathToolkit, MCPToolkit, TerminalToolkit
from camel.toolkits.base import RegisteredAgentToolkit
from camel.utils.tool_result import ToolResult
from pydantic import BaseModel, field_validator

from harness.model import error_of, results, script
from harness.project import eventually
from mcp_tools_camel import IntegrationError, ToolUsageError, camel_tools

user = contextvars.ContextVar("user", default="nobody")


class Line(BaseModel):
    sku: str
    note: str | None = None
    count: int = 1

    @field_validator("sku")
    @classmethod
    def is_known(cls, sku):
        assert sku != "lost", "no such item"
        return sku


def refund(order: str, amount: float, notify: bool = True) -> dict:
    """Refund an order."""
    return {"order": order, "amount": amount, "notify": notify}


async def fetch(path: str) -> str:
    """Fetch a page."""
    await asyncio.sleep(0)
    return f"page {path}"


def ship(lines: list[Line]) -> list:
    """Ship the lines of an order."""
    return [[line.sku, line.count, sorted(line.model_fields_set)] for line in lines]


@pytest.fixture(params=["step", "astep", "stream", "astream", "clone", "clone of clone"])
def run(request, model):
    """Have an agent make calls, in each way that CAMEL has, and return their results."""

    async def last(responses):
        return [response async for response in await responses][-1]

    def run(tools, *calls):
        agent = model.agent(tools, stream="stream" in request.param, stream_accumulate=True)
        for _ in range(request.param.count("clone")):
            agent = agent.clone()
        match request.param:
            case "astep":
                return results(asyncio.run(agent.astep(script(*calls))))
            case "stream":
                return results(list(agent.step(script(*calls)))[-1])
            case "astream":
                return results(asyncio.run(last(agent.astep(script(*calls)))))
        return results(agent.step(script(*calls)))

    return run


def test_toolkits_and_functions_run_under_a_manifests_rules(project, guarded, run):
    work = project.dir / "work"
    project.configure(
        rules=[
            {"tools": "shell_exec", "block": "args.command.contains('rm ')"},
            {
                "tools": "write_to_file",
                "preview": {"diff": {"file": "{{filename}}", "new": "{{content}}", "root": "work"}},
            },
        ]
    )
    terminal = TerminalToolkit(working_directory=str(work), clone_current_env=False)
    project.callback(terminal.cleanup)
    files, asked = FileToolkit(working_directory=str(work)), []
    tools = guarded(
        [files, *terminal.get_tools(), MathToolkit(), FunctionTool(refund), fetch, ship],
        confirm={"write_*": True, "refund": "args.amount > 100"},
        approval=lambda request: asked.append(request) or request["tool"] != "refund",
        manifest=project.manifest,
    )
    _, shown, blocked, total, small, large, page, shipped, once = run(
        tools,
        ("write_to_file", {"title": "Notes", "content": "hello", "filename": "notes.txt"}),
        ("shell_exec", {"id": "a", "command": "cat notes.txt", "block": None, "timeout": None}),
        ("shell_exec", {"id": "b", "command": "rm notes.txt"}),
        ("math_add", {"a": 1, "b": 2}),
        ("refund", {"order": "A1", "amount": 5, "notify": None}),
        ("refund", {"order": "A1", "amount": 500}),
        ("fetch", {"path": "/"}),
        ("ship", {"lines": [{"sku": "pen"}]}),
        ("once", {}),
    )
    assert "hello" in shown
    assert error_of(blocked)["kind"] == "guardrail-blocked"
    assert (repr(total), page, once) == ("3", "page /", "first")
    assert small == {"order": "A1", "amount": 5, "notify": True}
    assert error_of(large)["kind"] == "approval-denied"
    assert shipped == [["pen", 1, ["sku"]]]
    assert [request["tool"] for request in asked] == ["write_to_file", "refund"]
    assert "+hello" in asked[0]["preview"]["content"]
    assert asked[0]["effect"].endswith(f"FileToolkit.write_to_file in {work}")


def test_a_grant_covers_the_next_call(project, guarded, run):
    tools = guarded([refund], confirm=["refund"], approval="inbox")
    calls = [("refund", {"order": order, "amount": 5}) for order in "AB"]
    with ThreadPoolExecutor() as pool:
        step = pool.submit(run, tools, *calls)
        [request] = eventually(project.approvals)
        project.cli("approvals", "approve", request["id"], "--allow", "args.amount < 10")
        assert [result["order"] for result in step.result()] == ["A", "B"]


def test_own_tools_come_before_the_manifests(project, guarded):
    tools = guarded([ship, refund], manifest=project.manifest)
    names = [tool.get_function_name() for tool in tools]
    assert names[:2] == ["ship", "refund"]
    assert "send_invoice" in names


def test_a_function_runs_where_its_caller_waits(guarded):
    def plain():
        return user.get(), threading.current_thread()

    async def in_loop():
        return user.get(), asyncio.get_running_loop()

    first, second = guarded([plain, in_loop])

    async def main():
        user.set("ana")
        assert await second.async_call() == ("ana", asyncio.get_running_loop())
        name, thread = await first.async_call()
        assert name == "ana"
        assert thread is not threading.current_thread()
        assert first() == ("ana", threading.current_thread())
        assert second()[0] == "ana"

    asyncio.run(main())


@pytest.mark.parametrize(
    "value",
    [
        None,
        "",
        "12",
        (1, 2),
        {1: 2.0},
        float("nan"),
        b"\xff",
        {1},
        datetime.date.min,
        Line(sku="a"),
    ],
    ids=repr,
)
def test_the_very_object_comes_back(guarded, value):
    def give():
        return value

    assert guarded([give])[0]() is value


def test_an_object_does_not_get_past_redaction_or_the_cut(project, guarded):
    def give(sku: str):
        return Line(sku=sku)

    project.configure(rules=[{"redact": ["email"]}], max_result_bytes=200)
    tool = guarded([give], manifest=project.manifest)[0]
    assert tool(sku="ana@example.com") == "sku='[redacted]' note=None count=1"
    assert len(tool(sku="x" * 5000)) < 1000


def test_a_value_that_is_not_all_json_is_masked_by_its_names(project, guarded):
    def give():
        return {"day": datetime.date.min, "api_key": ["hunter2hunter2"], 1: float("nan")}

    def look():
        return ToolResult("ana@example.com", ["data:image/png;base64,AA=="])

    project.configure(rules=[{"redact": ["secret", "email"]}])
    first, second = guarded([give, look], manifest=project.manifest)[:2]
    assert first() == {"day": "datetime.date(1, 1, 1)", "api_key": ["[redacted]"], "1": "nan"}
    assert vars(second()) == {"text": "[redacted]", "images": ["data:image/png;base64,AA=="]}


def test_the_tools_of_mcp_toolkit_keep_their_optionals(project, guarded):
    async def main():
        async with MCPToolkit(config_dict={"mcpServers": {"shop": server}}) as toolkit:
            tools = {tool.get_function_name(): tool for tool in guarded(toolkit)}
            return await tools["echo"].async_call(a=1, b=None)

    program = (
        "from mcp.server.fastmcp import FastMCP\n"
        "def echo(a: int, b: int = 7): return f'{a} {b}'\n"
        "server = FastMCP(); server.add_tool(echo); server.run()"
    )
    server = {"command": sys.executable, "args": ["-c", program]}
    assert asyncio.run(main()) == "1 7"


def test_a_clone_never_works_in_a_folder_that_reviewers_are_not_shown(guarded, model):
    class Folder:
        def __init__(self, path):
            self.working_directory = path

        def where(self):
            return self.working_directory

        def clone_for_new_session(self, new_session_id):
            return Folder("/other")

    with pytest.warns(UserWarning, match="clones share one Folder"):
        clone = model.agent(guarded(Folder("/shown").where)).clone()
    assert results(clone.step(script(("where", {})))) == ["/shown"]


def test_a_models_own_validator_tells_the_model(guarded):
    refusal = error_of(guarded([ship])[0](lines=[{"sku": "lost"}]))
    assert refusal["kind"] == "tool-error"
    assert "did not run. 0.sku: Assertion failed, no such item" in refusal["message"]


def test_defaults_stay_optional(guarded):
    def search(query: str, limit: int = 10, where=("a",), after: str | None = None):
        return limit, where, after

    [tool] = guarded([search], provider="gemini")
    assert tool.openai_tool_schema["function"]["parameters"]["required"] == ["query"]
    assert tool(query="q") == (10, ("a",), None)
    assert tool(query="q", limit=None, where={"b": 1}) == (10, {"b": 1}, None)


def test_a_clone_gets_a_toolkit_of_its_own(guarded, model):
    class Session(RegisteredAgentToolkit):
        def whose(self):
            return id(self), id(self.agent)

        def clone_for_new_session(self, new_session_id):
            return Session()

        def get_tools(self):
            return [FunctionTool(self.whose)]

    agent = model.agent(guarded(Session()))
    clones = [agent.clone(), agent.clone()]
    found = [results(clone.step(script(("whose", {}))))[0] for clone in clones]
    assert found[0][0] != found[1][0]
    assert [agent_id for _, agent_id in found] == list(map(id, clones))


def test_a_clone_that_waits_by_id_gets_its_own_toolkits_value(project, guarded, model):
    class Session(RegisteredAgentToolkit):
        def whose(self):
            return (id(self.agent),)

        def clone_for_new_session(self, new_session_id):
            return Session()

    project.configure(helper_tools=["wait_for_call"], approval="inbox")
    tools = guarded(Session().whose, confirm="whose", manifest=project.manifest, timeout=0.5)
    clone = model.agent(tools).clone()
    [pending] = results(clone.step(script(("whose", {}))))
    [request] = project.approvals()
    assert f"wait_for_call with id {request['id']}" in error_of(pending)["message"]
    wait = clone.tool_dict["wait_for_call"]
    assert error_of(wait(id=request["id"]))["kind"] == "approval-pending"
    project.cli("approvals", "approve", request["id"])
    while "error" in (answer := wait(id=request["id"])):
        assert error_of(answer)["kind"] in ("approval-pending", "tool-running")
    assert answer == (id(clone),)


def test_a_functions_long_value_is_read_in_parts(project, guarded):
    runs = []

    def numbers():
        runs.append(1)
        return list(range(3000))

    project.configure(
        helper_tools="read_result",
        rules=[{"tools": "numbers", "max_result_bytes": 2000, "cache": "5m"}],
    )
    tools = guarded(numbers, read_only="numbers", manifest=project.manifest)
    by_name = {tool.get_function_name(): tool for tool in tools}
    for _ in range(2):
        parts = [by_name["numbers"]()]
        while following := parts[-1].get("next"):
            parts.append(by_name[following.pop("tool")](**following))
        assert [number for part in parts for number in part["result"]] == list(range(3000))
    assert runs == [1]


def test_a_read_only_function_makes_anothers_preview(project, guarded):
    def look_up(order: str):
        return {"order": order, "paid": 40}

    project.configure(rules=[{"tools": "refund", "preview": {"tool": "look_up", "recheck": True}}])
    asked = []
    tools = guarded(
        [refund, look_up],
        confirm="refund",
        read_only=["look_*"],
        manifest=project.manifest,
        approval=lambda request: not asked.append(request),
    )
    assert tools[0](order="A1", amount=5)["amount"] == 5
    assert json.loads(asked[0]["preview"]["content"]) == {"order": "A1", "paid": 40}


def test_workers_are_labelled(project, guarded):
    asked = []
    with guarded([refund], confirm="*", approval=lambda r: not asked.append(r)) as tools:
        camel_tools(tools.server, agent="researcher")[0](order="A1", amount=5)
    assert [(request["caller"], request["agent"]) for request in asked] == [("local", "researcher")]
    assert 'local as "researcher"' in project.cli("approvals", "show", asked[0]["id"])
    entries = map(json.loads, project.cli("log", "--json").splitlines())
    assert {entry["agent"] for entry in entries} == {"researcher"}


@pytest.mark.parametrize(
    ("tools", "options", "error", "says"),
    [
        ([refund], {"confirm": ["refnd"]}, IntegrationError, 'no tool; did you mean "refund"'),
        ([refund], {"confirm": {"refund": "args.amont > 1"}}, IntegrationError, '"amount"'),
        ([refund], {"confirm": {"refund": False}}, ToolUsageError, "True, or a condition"),
        ([refund], {"confirm": [refund]}, ToolUsageError, "names or globs"),
        ([refund], {"confirm": True}, ToolUsageError, "names or globs"),
        ([refund], {"read_only": ["get_*"]}, IntegrationError, "matches no function"),
        ([refund], {"approval": "yes"}, IntegrationError, '"terminal", "inbox" or a function'),
        ([refund], {"provider": "google"}, ToolUsageError, '"gemini"'),
        ([refund], {"manifest": "absent.yaml"}, IntegrationError, "absent.yaml"),
        ([refund, refund], {}, ToolUsageError, "two tools are named 'refund'"),
        ([MathToolkit], {}, ToolUsageError, r"pass MathToolkit\(\)"),
        ([lambda: 1], {}, IntegrationError, "<lambda>"),
        (["refund"], {}, ToolUsageError, "not str"),
    ],
)
def test_a_mistake_is_told_at_once(guarded, tools, options, error, says):
    with pytest.raises(error, match=says):
        guarded(tools, **options)
