"""What Gemini and Anthropic refuse in a request's tools, and how they read the rest."""

import re
from collections.abc import Iterator
from typing import Any

from .instances import Schema

_GEMINI_KEYWORDS = {
    *("type", "format", "description", "nullable", "enum", "anyOf", "pattern"),
    *("properties", "required", "items", "minItems", "maxItems"),
    *("minimum", "maximum", "minLength", "maxLength"),
}


def as_chat(entry: Schema) -> Schema:
    """Return a tool of any provider's request in OpenAI's form, with plain JSON Schema."""
    function = entry.get("function") or entry | {"parameters": entry["input_schema"]}
    return {"function": function | {"parameters": _with_null_types(function["parameters"])}}


def refusals(provider: str, entry: Schema, tolerated: set[str]) -> Iterator[str]:
    """Say why the provider would refuse a tool, but for keywords that no listing can avoid."""
    if provider == "anthropic":
        schema = entry["input_schema"]
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
            yield "the root is not one object"
        for name in schema.get("properties", {}):
            if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name):
                yield f"the parameter's name {name!r}"
        return
    for node in _nodes(entry["function"]["parameters"]):
        for keyword in node.keys() - _GEMINI_KEYWORDS - tolerated:
            yield f"the keyword {keyword}"
        if isinstance(node.get("type"), list):
            yield "a list of types"
        if not all(isinstance(value, str) and value for value in node.get("enum", [])):
            yield "an enum of other than strings"


def _nodes(node: Any) -> Iterator[Schema]:
    if isinstance(node, dict):
        yield node
        children = [*node.get("properties", {}).values(), *node.get("anyOf", [])]
        for child in [*children, node.get("items"), node.get("additionalProperties")]:
            yield from _nodes(child)


def _with_null_types(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_null_types(item) for item in node]
    if not isinstance(node, dict):
        return node
    plain = {key: _with_null_types(value) for key, value in node.items()}
    if node.get("nullable") is not True:
        return plain
    return {"anyOf": [plain, {"type": "null"}], "description": node.get("description", "")}
