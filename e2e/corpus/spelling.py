"""How a model that obeys the schema it was shown has to write a given call."""

import re
from typing import Any

from .instances import Schema, accepts, resolve


def spell(shown: Schema, declared: Schema, call: Schema) -> Schema | None:
    """Return the call under the shown names, with null for each key that it cannot leave out.

    None means that the shown schema has no way to say the call.
    """
    offered = shown.get("properties", {})
    told = {
        found[1]: name
        for name, node in offered.items()
        if (found := re.match(r'Stands for "(.*?)"\.', node.get("description", "")))
    }
    known = {*declared.get("properties", {}), *told.values()}
    aliases = {_letters(name): name for name in offered if name not in known}
    renamed = {
        name if name in offered else told.get(name, aliases.get(_letters(name), name)): value
        for name, value in call.items()
    }
    written: Schema = _pad(shown, shown, renamed)
    return written if accepts(shown, shown, written) else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def _pad(root: Schema, node: Any, value: Any) -> Any:
    if not isinstance(node, dict) or not isinstance(value, dict | list):
        return value
    if "$ref" in node:
        return _pad(root, resolve(root, node["$ref"]), value)
    if "anyOf" in node:
        padded = ((option, _pad(root, option, value)) for option in node["anyOf"])
        return next((v for option, v in padded if accepts(root, option, v)), value)
    if isinstance(value, list):
        return [_pad(root, node.get("items"), item) for item in value]
    properties, others = node.get("properties", {}), node.get("additionalProperties")
    given = {name: _pad(root, properties.get(name, others), v) for name, v in value.items()}
    return given | {name: None for name in node.get("required", []) if name not in value}


def contains(whole: Any, part: Any) -> bool:
    """Report whether whole is part with nothing but keys added."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(name in whole and contains(whole[name], part[name]) for name in part)
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return bool(whole == part and isinstance(whole, bool) == isinstance(part, bool))
