"""The model is sent exactly what `mcp-tools export` prints."""

import json

import pytest
from camel.toolkits import FunctionTool

from harness.model import results, script
from mcp_tools_camel import ToolUsageError, camel_tool, camel_tools, openai_tool_schema


@pytest.mark.parametrize("strict", [True, False])
def test_the_model_gets_the_export(project, connect, model, strict):
    export = json.loads(project.cli("export", f"--strict={str(strict).lower()}"))
    server = connect()
    tools = camel_tools(server, strict=strict)
    assert all(isinstance(tool, FunctionTool) for tool in tools)
    model.agent(tools).step(script())
    assert model.tools == export
    for entry in export:
        name = entry["function"]["name"]
        assert openai_tool_schema(server, name, strict=strict) == entry
        assert camel_tool(server, name, strict=strict).get_openai_tool_schema() == entry


def test_changing_one_schema_changes_no_other(connect):
    server = connect()
    camel_tool(server, "once").set_function_description("Changed.")
    assert openai_tool_schema(server, "once")["function"]["description"] == "Succeed once in a run."


def test_an_unknown_name_suggests_the_nearest(connect):
    with pytest.raises(ToolUsageError, match="did you mean 'send_invoice'"):
        camel_tool(connect(), "send_invoices")


def test_schemas_that_stock_camel_cannot_carry(project, connect, model):
    schemas = {
        "open_root": {"type": "object", "additionalProperties": True},
        "nullable": {"type": "object", "properties": {"due": {"type": ["string", "null"]}}},
        "letters": {
            "type": "object",
            "properties": {"word": {"type": "string", "pattern": r"^\p{L}+$"}},
        },
    }
    tools = [
        {"name": name, "description": "Echo.", "input_schema": schema, "command": ["cat"]}
        for name, schema in schemas.items()
    ]
    project.configure(tools=tools, rules=None)
    calls = [
        ("open_root", {"any": 1}),
        ("nullable", {"due": None}),
        ("nullable", {}),
        ("letters", {"word": "é"}),
    ]
    agent = model.agent(camel_tools(connect())).clone()
    assert results(agent.step(script(*calls))) == [arguments for _, arguments in calls]
