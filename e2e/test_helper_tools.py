"""`wait_for_call` and `read_result`, as a ChatAgent with CAMEL's own MCPToolkit uses them."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model import error_of, script, text, tool_call
from harness.project import eventually
from harness.stock import stock_agent

LIMIT = 65536
ROWS = [{"id": n, "owner": f"user{n}@example.com", "note": "Grüße " * 30} for n in range(8000)]
REDACTED_ROWS = [row | {"owner": "[redacted]"} for row in ROWS]
LINES = "".join(f"{n} Grüße 😀 {'x' * 80}\n" for n in range(21000)) + "end"
WAY_ON = re.compile(r"[Cc]all (wait_for_call|read_result) with id (\w+)(?: and offset (\d+))?")
NOTICE = re.compile(r"\n\[truncated: .*\]$")


def call_named_in(answer):
    found = WAY_ON.search(answer)
    if not found:
        return None
    tool, call_id, offset = found.groups()
    return tool, {"id": call_id} | ({"offset": int(offset)} if offset else {})


@pytest.fixture
def obedient(model):
    """A model that makes its script's one call, and then whichever the last answer names."""
    scripted = model.next_message

    def next_message(messages):
        if messages[-1]["role"] != "tool":
            return scripted(messages)
        call = call_named_in(messages[-1]["content"])
        return tool_call(call, f"call_{len(model.requests)}") if call else text("Done.")

    model.next_message = next_message
    return model


@pytest.fixture(autouse=True)
def manifest(project):
    export = {
        "name": "export",
        "description": "Export a file.",
        "params": {"file": {"type": "string"}},
        "command": ["sh", "-c", 'echo "$1" >> runs; cat "$1"', "sh", "{{file}}"],
    }
    (project.dir / "rows.json").write_text(json.dumps(ROWS, ensure_ascii=False))
    (project.dir / "lines.txt").write_text(LINES)
    project.configure(
        helper_tools=["wait_for_call", "read_result"],
        tools=[export],
        rules=[{"tools": "*", "confirm": True, "max_calls": 1, "redact": ["email", "secret"]}],
        approval="inbox",
        answer_within="300ms",
        auth={
            "agents": [
                {"name": name, "token": f"{name}-token", "tools": ["export"]}
                for name in ("bot", "rival")
            ]
        },
    )


def as_agent(server, name):
    headers = {"Authorization": f"Bearer {name}-token"}
    return {"type": "streamable_http", "url": server.url, "headers": headers}


def export_after_a_review(project, model, ask, file):
    """Return the parts of the result. The reviewer approves once the model has waited twice."""
    with ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script(("export", {"file": file})))
        [request] = eventually(project.approvals)
        eventually(lambda: len(model.requests) > 3 or step.done())
        project.cli("approvals", "approve", request["id"])
        answers = step.result()
    waits = [answer for answer in answers if answer.startswith('{"error"')]
    assert len(waits) >= 3
    for wait in waits:
        assert call_named_in(wait) == ("wait_for_call", {"id": request["id"]})
    assert project.lines("runs") == [file]
    parts = answers[len(waits) :]
    assert all(len(part.encode()) <= LIMIT for part in parts)
    return parts


def test_an_agent_waits_by_id_and_reads_two_megabytes_of_text(project, obedient):
    assert len(LINES.encode()) > 2_000_000
    with stock_agent(obedient, project.mcp_server("stdio")) as ask:
        parts = export_after_a_review(project, obedient, ask, "lines.txt")
    assert "".join(NOTICE.sub("", part) for part in parts) == LINES
    assert call_named_in(parts[0])[1]["offset"] == len(NOTICE.sub("", parts[0]).encode())
    assert all(tool["function"]["strict"] for tool in obedient.tools)


def test_an_agent_waits_by_id_and_reads_two_megabytes_of_json(project, obedient):
    assert (project.dir / "rows.json").stat().st_size > 2_000_000
    with stock_agent(obedient, as_agent(project.serve_http(), "bot")) as ask:
        parts = export_after_a_review(project, obedient, ask, "rows.json")
    rows = []
    for part in map(json.loads, parts):
        [cut] = part["cuts"]
        assert cut.get("from", 0) == len(rows)
        assert (cut["shown"], cut["total"]) == (len(part["result"]), len(ROWS))
        rows += part["result"]
    assert rows == REDACTED_ROWS
    names = [tool["function"]["name"] for tool in obedient.tools]
    assert names == ["export", "wait_for_call", "read_result"]


@pytest.fixture(params=["sqlite", "postgresql"])
def replicas(request, project):
    if request.param == "postgresql":
        project.env["MCP_TOOLS_STORE"] = request.getfixturevalue("postgres_url")
    yield project.serve_http(), project.serve_http()
    project.close()  # Before the database goes.


def test_another_replica_serves_the_caller_and_no_other_agent(project, model, replicas):
    first, second = replicas
    with (
        stock_agent(model, as_agent(first, "bot")) as bot,
        stock_agent(model, as_agent(second, "bot")) as bot_elsewhere,
        stock_agent(model, as_agent(first, "rival")) as rival,
    ):
        [pending] = bot(script(("export", {"file": "rows.json"})))
        wait = call_named_in(pending)
        project.cli("approvals", "approve", wait[1]["id"])
        assert error_of(rival(script(wait))[0])["kind"] == "outcome-unknown"
        assert project.lines("runs") == []

        beginning = bot_elsewhere(script(wait, retry=True))[-1]
        read = call_named_in(beginning)
        refused_wait, refused_read = rival(script(wait, read))
        [following] = bot(script(read))
    assert error_of(refused_wait)["kind"] == "outcome-unknown"
    assert "No result with that id" in error_of(refused_read)["message"]
    rows = json.loads(beginning)["result"] + json.loads(following)["result"]
    assert rows == REDACTED_ROWS[: len(rows)]
    assert project.lines("runs") == ["rows.json"]


def test_an_agent_that_has_lost_the_tool_cannot_go_on(project, model):
    with stock_agent(model, as_agent(project.serve_http(), "bot")) as bot:
        wait = call_named_in(bot(script(("export", {"file": "lines.txt"})))[0])
        project.cli("approvals", "approve", wait[1]["id"])
        read = call_named_in(bot(script(wait, retry=True))[-1])
    project.configure(auth={"agents": [{"name": "bot", "token": "bot-token", "tools": ["get_*"]}]})
    with stock_agent(model, as_agent(project.serve_http(), "bot")) as bot:
        refusals = bot(script(wait, read))
    assert [error_of(refusal)["kind"] for refusal in refusals] == ["outcome-unknown", "tool-error"]


def test_the_command_line_lists_the_helpers_and_reads_on(project):
    project.configure(rules=None)
    assert re.search(r"read_result +helper_tools +no", project.cli("check"))
    first = project.cli("call", "export", '{"file": "lines.txt"}').removesuffix("\n")
    tool, arguments = call_named_in(first)
    second = project.cli("call", tool, json.dumps(arguments)).removesuffix("\n")
    shown = NOTICE.sub("", first) + NOTICE.sub("", second)
    assert len(shown) > LIMIT
    assert LINES.startswith(shown)
