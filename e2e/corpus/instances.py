"""Valid arguments for a declared schema, made without any of the product's code."""

import importlib
import json
import random
import re
import string
import sys
from typing import Any

import jsonschema  # type: ignore[import-untyped]
from referencing import Registry
from referencing.exceptions import Unresolvable

Schema = dict[str, Any]

_regex = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

DRAFTS = (jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator)
MAX_DEPTH = 8
ANYTHING: list[Any] = ["text", 7, 1.5, True, [1, "a"], {"key": {"inner": 1}}]
FORMATS = {
    "date-time": "2030-01-31T09:30:00Z",
    "date": "2030-01-31",
    "time": "09:30:00Z",
    "duration": "P1D",
    "email": "someone@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "uri": "https://example.com/a",
}


def accepts(root: Schema, node: Any, value: Any, draft: Any = DRAFTS[0]) -> bool:
    """Report whether Python's jsonschema accepts the value for a node of the root schema."""
    validator = draft(root, registry=Registry())  # Its own registry would fetch URLs.
    try:
        return bool(validator.evolve(schema=node).is_valid(value))
    except (re.error, Unresolvable):  # A pattern or a reference that Python cannot judge.
        return False


def draft_of(schema: Schema) -> Any:
    """Return the draft that the schema names, or else the newest that it is written in."""
    fitting = (draft for draft in DRAFTS if draft(draft.META_SCHEMA).is_valid(schema))
    return jsonschema.validators.validator_for(schema, default=None) or next(fitting, DRAFTS[0])


def resolve(root: Schema, reference: str) -> Any:
    """Follow a pointer within the schema. Any other reference stands for any value."""
    node: Any = root if reference.startswith("#") else {}
    for token in reference.split("/")[1:] if node else ():
        key = token.replace("~1", "/").replace("~0", "~")
        node = node[int(key) if isinstance(node, list) else key]
    return node


def instances(schema: Schema, count: int) -> list[Schema]:
    """Return up to count distinct valid calls: from no optional given, to all of them."""
    found: dict[str, Schema] = {}
    draft = draft_of(schema)
    for seed in range(count):
        for attempt in range(20):
            maker = _Maker(schema, random.Random(f"{seed}/{attempt}"), seed / max(1, count - 1))
            value = maker.value({"type": "object"} | schema, 0)
            if accepts(schema, schema, value, draft):
                found[json.dumps(value)] = value
                break
    return list(found.values())


def _merge(a: Schema, b: Any) -> Schema:
    if not isinstance(b, dict):
        return a
    merged = b | a
    if "properties" in a and "properties" in b:
        merged["properties"] = a["properties"] | b["properties"]
    if "required" in merged:
        merged["required"] = [*(a.get("required") or []), *(b.get("required") or [])]
    return merged


class _Maker:
    """Makes values that probably fit. The caller keeps the ones that do."""

    def __init__(self, root: Schema, rng: random.Random, share: float) -> None:
        self.root = root
        self.rng = rng
        self.share = share  # of the optionals that are given

    def value(self, node: Any, depth: int) -> Any:
        node = self.flatten(node if isinstance(node, dict) else {})
        if "const" in node:
            return node["const"]
        if node.get("enum"):
            return self.rng.choice(node["enum"])
        kind = node.get("type", "object" if node.get("properties") else None)
        match self.rng.choice(kind) if isinstance(kind, list) else kind:
            case "object":
                return self.object(node, depth)
            case "array":
                return self.array(node, depth)
            case "string":
                return self.string(node)
            case "integer" | "number" as name:
                return self.number(node, whole=name == "integer")
            case "boolean":
                return self.rng.random() < 0.5
            case "null":
                return None
        return self.rng.choice(ANYTHING)

    def flatten(self, node: Schema) -> Schema:
        """Merge in references and allOf, and one branch of each union."""
        node = dict(node)
        parts = list(node.pop("allOf", []))
        if "$ref" in node:
            parts.append(resolve(self.root, node.pop("$ref")))
        parts += [self.rng.choice(node.pop(key)) for key in ("anyOf", "oneOf") if key in node]
        for part in parts:
            node = _merge(node, self.flatten(part) if isinstance(part, dict) else part)
        return node

    def object(self, node: Schema, depth: int) -> Schema:
        properties, required = node.get("properties") or {}, node.get("required") or []
        share = self.share if depth < MAX_DEPTH else 0
        value = {
            name: self.value(properties.get(name), depth + 1)
            for name in dict.fromkeys([*properties, *required])
            if name in required or self.rng.random() < share
        }
        # An object that declares properties and says nothing of others is closed, and so is a
        # root that is only `type: object`.
        free = not properties and (depth > 0 or "type" not in self.root)
        others = node.get("additionalProperties", free)
        if others is not False and self.rng.random() < share:
            key = self.value({"type": "string"} | node.get("propertyNames", {}), depth)
            value.setdefault(key, self.value(others, depth + 1))
        return value

    def array(self, node: Schema, depth: int) -> list[Any]:
        items = node.get("prefixItems", node.get("items"))
        if isinstance(items, list):
            return [self.value(item, depth + 1) for item in items]
        wanted = self.rng.randint(1, 2) if depth < MAX_DEPTH else 0
        length = min(max(wanted, node.get("minItems", 0)), node.get("maxItems", sys.maxsize))
        return [self.value(items, depth + 1) for _ in range(length)]

    def string(self, node: Schema) -> str:
        if node.get("format") in FORMATS:
            return FORMATS[node["format"]]
        if "pattern" in node:
            try:
                return self.matching(_regex.parse(node["pattern"]))
            except re.error:
                return ""
        return "text".ljust(node.get("minLength", 0), "x")[: node.get("maxLength")]

    def matching(self, parsed: Any) -> str:
        return "".join(self.piece(str(operation), operand) for operation, operand in parsed)

    def piece(self, operation: str, operand: Any) -> str:
        match operation:
            case "LITERAL":
                return chr(operand)
            case "RANGE":
                return chr(self.rng.randint(*operand))
            case "CATEGORY":
                return {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " "}.get(str(operand), "a")
            case "IN" if str(operand[0][0]) != "NEGATE":
                return self.matching([self.rng.choice(operand)])
            case "BRANCH":
                return self.matching(self.rng.choice(operand[1]))
            case "SUBPATTERN":
                return self.matching(operand[3])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = operand
                times = min(least + self.rng.randint(0, 2), most)
                return "".join(self.matching(body) for _ in range(times))
            case "AT" | "ASSERT" | "ASSERT_NOT":
                return ""
        return self.rng.choice(string.ascii_lowercase)

    def number(self, node: Schema, whole: bool) -> Any:
        """Pick a value at or next to a bound, where narrowing would show."""
        bounds = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
        near = [node[key] for key in bounds if key in node] or [3]
        steps = (0, 1, -1) if whole else (0, 0.5, -0.5, 0.001)
        fitting = [n + step for n in near for step in steps if accepts({}, node, n + step)]
        return self.rng.choice(fitting or [node.get("multipleOf", 1)])
