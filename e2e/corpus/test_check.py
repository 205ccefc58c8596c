"""The corpus check passes the product on awkward schemas, and fails a harmful conversion."""

import json

import pytest

from corpus.check import Tool, check, judge, load
from corpus.instances import instances
from harness.programs import ROOT

TEXT = {"type": "string"}
UNSET = {"type": ["string", "null"], "default": None}


def closed(required=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def nested(levels):
    return closed(["a"], a=nested(levels - 1) if levels > 1 else TEXT)


# Each with whether it can be strict.
AWKWARD = {
    "long_union": (closed(v={"oneOf": [{"const": n, "title": f"#{n}"} for n in range(25)]}), True),
    "long_enum": (closed(v={"enum": list(range(1001))}), False),
    "deep": (nested(11), False),
    "quoted_enum": (closed(v={"enum": ['5"', "6"]}), True),
    "map": (closed(v={"type": "object", "additionalProperties": closed(a=TEXT)}), False),
    "empty_others": (closed(v={"type": ["object"], "additionalProperties": {}}), False),
    "closed_or_open": (closed(v={"anyOf": [closed(a=TEXT, b=TEXT), {"type": "object"}]}), False),
    "like_names": (closed(**{"a-b": TEXT, "a.b": {"type": "integer"}, "a_b": TEXT}), True),
    "null_with_dependency": (closed(a=UNSET, b=TEXT) | {"dependentRequired": {"a": ["b"]}}, True),
    "odd_names": (closed(["self"], **{"self": TEXT, "$top": TEXT, "a.b": TEXT}), True),
}


def test_no_known_case_is_harmed(binary, tmp_path):
    cases = json.loads((ROOT / "testdata/schemas.json").read_text(encoding="utf-8"))
    schemas = {case["name"]: (case["input_schema"], case["strict"]) for case in cases} | AWKWARD
    # Python cannot read these, so it makes no calls for them; they must still not be lost.
    unreadable = {"unicode_class_pattern"}
    listing = [{"name": name, "inputSchema": schema} for name, (schema, _) in schemas.items()]
    (tmp_path / "cases.json").write_text(json.dumps({"tools": listing}))
    tools = load(tmp_path)
    assert {tool.source for tool in tools if not tool.calls} == {f"cases/{n}" for n in unreadable}

    export, camel = check(tools, binary).values()

    assert export.findings + export.warned + camel.findings == []
    strict = sum(strict for _, strict in schemas.values())
    assert export.strict == strict
    # CAMEL's listing of a recursion is open, and it marks the two that it cannot carry strict.
    assert camel.strict == strict - 1 + 2
    harmed = [line.split(":")[0] for line in camel.warned]
    assert harmed == ["cases/root_without_type", "cases/null_means_clear"]


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_no_known_case_is_harmed_for_another_provider(binary, provider):
    cases = json.loads((ROOT / "testdata/schemas.json").read_text(encoding="utf-8"))
    schemas = {case["name"]: case["input_schema"] for case in cases}
    schemas |= {name: schema for name, (schema, _) in AWKWARD.items()}
    tools = [
        Tool(f"tool_{n}", name, schema, instances(schema, 8))
        for n, (name, schema) in enumerate(schemas.items())
    ]

    bridge, camel = check(tools, binary, provider=provider).values()

    assert bridge.findings + bridge.warned + camel.findings == []
    assert bridge.strict == 0
    assert camel.strict <= sum(not schema.get("properties") for schema in schemas.values())


def test_a_schema_that_does_not_load_is_lost_alone(binary):
    schemas = {"first": closed(), "broken": closed(a={"type": "text"}), "last": closed()}
    tools = [Tool(name, name, schema, [{}]) for name, schema in schemas.items()]

    for verdict in check(tools, binary).values():
        assert (verdict.strict, verdict.findings) == (2, ["lost: broken"])


def test_each_harm_is_found():
    declared = closed(note=TEXT, labels={"type": "object"})
    shown = {
        "intact": declared,
        "forced": closed(["note"], note=TEXT, labels={"type": "object"}),
        "shut": closed(note=TEXT, labels=closed()),
        "null_arrives": closed(["note"], note={"type": ["string", "null"]}, labels={}),
        "broken": closed(note={"type": "text"}),
    }
    tools = [Tool(name, name, declared, instances(declared, 4)) for name in [*shown, "dropped"]]
    sent = [{"function": {"name": name, "parameters": schema}} for name, schema in shown.items()]

    verdict = judge(tools, sent, lambda _, arguments: arguments, warned=set())

    assert [line.split(": ")[:2] for line in verdict.findings] == [
        ["lost", "dropped"],
        ["narrowed", "forced"],
        ["narrowed", "shut"],
        ["narrowed", "null_arrives"],
        ["invalid", "broken"],
    ]
