"""Results as the Python MCP client gets them: it checks each against the listed output schema."""

import asyncio
import json

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

LIMIT = 65536
ROW = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "owner": {"type": "string", "pattern": "@"}},
    "required": ["id"],
}
PAGE = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {"data": {"type": "array", "items": {"$ref": "#/definitions/row"}}},
    "required": ["data"],
    "additionalProperties": False,
    "definitions": {"row": ROW},
}
LIST = {"type": "array", "items": {"$ref": "#/$defs/row"}, "$defs": {"row": ROW}}


def call(project, tool, **keys):
    """Call a tool that is alone in the manifest, and return the listed schema and the result."""
    tool = {"name": "read", "description": "A test."} | tool
    manifest = {"name": "results", "schemas": "verbatim", "tools": [tool]} | keys
    project.manifest.write_text(json.dumps(manifest))

    async def run():
        server = StdioServerParameters(**project.mcp_server("stdio"))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            listed = await session.list_tools()
            return listed.tools[0].outputSchema, await session.call_tool("read", {})

    return asyncio.run(run())


def printing(project, output, schema):
    (project.dir / "output").write_text(output if isinstance(output, str) else json.dumps(output))
    return {"command": ["cat", "output"], "output_schema": schema}


@pytest.mark.parametrize("schema", [PAGE, LIST], ids=["object", "array"])
@pytest.mark.parametrize("count", [2, 9000, 400_000])
@pytest.mark.parametrize("edited", [False, True])
def test_a_cut_or_edited_result_fits_the_listed_schema(project, schema, count, edited):
    rows = [{"id": n} for n in range(count)]
    output = {"data": rows} if schema is PAGE else rows
    decision = {"approved": True, "reason": "Fine."}
    if edited:
        decision["edited_arguments"] = {"to": "acme"}
    arguments = {"type": "object", "properties": {"to": {"type": "string"}}}
    tool = printing(project, output, schema) | {"confirm": True, "input_schema": arguments}
    listed, result = call(project, tool, approval={"command": ["echo", json.dumps(decision)]})

    assert listed
    assert not result.isError
    assert sum(len(block.text.encode()) for block in result.content) <= LIMIT
    answer = json.loads(result.content[0].text)
    assert ("edited_arguments" in answer) == edited
    if count > 2:
        (cut,) = answer["cuts"]
        shown = answer["result"]["data"] if schema is PAGE else answer["result"]
        assert shown == rows[: cut["shown"]]
        assert cut.get("total") == (count if count == 9000 else None)
    elif not edited:
        assert answer == output
        assert "Fine." in result.content[1].text


@pytest.mark.parametrize("output", ["plain text", "y" * 100_000], ids=["short", "cut"])
def test_text_fits_the_listed_schema(project, output):
    _, result = call(project, printing(project, output, PAGE))
    assert result.structuredContent["result"] == result.content[0].text


@pytest.mark.parametrize(("field", "wrapped"), [("owner", True), ("comment", False)])
def test_a_redacted_result_is_wrapped_only_if_it_breaks_the_schema(project, field, wrapped):
    tool = printing(project, {"data": [{"id": 1, field: "ann@example.com"}]}, PAGE)
    _, result = call(project, tool, rules=[{"redact": ["email"]}])
    content = result.structuredContent["result"] if wrapped else result.structuredContent
    assert content == {"data": [{"id": 1, field: "[redacted]"}]}


def test_the_listed_schema_still_refuses_a_wrong_result(project):
    with pytest.raises(BaseException, match="TaskGroup") as raised:
        call(project, printing(project, {"data": [{"id": "one"}]}, PAGE))
    assert "Invalid structured content" in repr(raised.value)


def test_the_end_of_stderr_has_no_part_of_a_secret(project):
    project.env["SIGNING_KEY"] = "CANARY " * 200 + "end"
    script = 'echo "$SIGNING_KEY" >&2; seq 900 >&2; exit 1'
    command = {"argv": ["sh", "-c", script], "env": {"SIGNING_KEY": "${SIGNING_KEY}"}}
    _, result = call(project, {"command": command})
    assert "900" in result.content[0].text
    assert "CANARY" not in result.content[0].text
