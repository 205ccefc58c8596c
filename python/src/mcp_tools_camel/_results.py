"""A server's result as the Python value that CAMEL is given."""

import json
from typing import Any

from ._rpc import JSONObject


def value_of(result: JSONObject) -> Any:
    """Return the answer in a result's first block, parsed if the server says that it is JSON."""
    text = _text_of(result)
    if result.get("structuredContent") is None and not result.get("isError"):
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def value_with_media(result: JSONObject, shows_images: bool) -> Any:
    """Return the value or, if media came with it, text that names what the model is not shown."""
    images, lines = [], [_text_of(result)]
    for block in result.get("content", [])[1:]:
        if block["type"] == "text":
            continue
        medium = block.get("resource", block)
        kind, data = medium.get("mimeType") or "data", medium.get("data") or medium.get("blob")
        if shows_images and kind.startswith("image/") and data:
            images.append(f"data:{kind};base64,{data}")
        else:
            size = len(data.rstrip("=")) * 3 // 4 if data else len(medium.get("text", "").encode())
            lines.append(f"[Left out: {kind}, {size} bytes]")
    if images:
        from camel.utils.tool_result import ToolResult

        return ToolResult("\n".join(lines), images)
    return "\n".join(lines) if len(lines) > 1 else value_of(result)


def _text_of(result: JSONObject) -> str:
    blocks = result.get("content") or [{}]
    return str(blocks[0].get("text", ""))
