"""A result's images reach the model, or it is told of them."""

import pytest
from PIL import Image

from harness.model import text, tool_call
from mcp_tools_camel import camel_tool, camel_tools


@pytest.fixture
def picture(filesystem_server, project):
    """Serve a folder with a picture, and return its path."""
    path = project.dir / "dot.png"
    Image.new("RGB", (2, 2), "red").save(path)
    project.configure(servers=[{"name": "files", "command": [*filesystem_server, "."]}])
    return path


def test_an_image_is_shown_if_asked_for(picture, connect, model):
    def last_message(messages):
        if len(model.requests) > 1:
            return text("Done.")
        return tool_call(("read_media_file", {"path": str(picture)}), "call_1")

    model.next_message = last_message
    model.agent(camel_tools(connect(), media=True)).step("Look.")
    shown = model.requests[-1]["messages"][-1]["content"]
    assert shown[-1]["image_url"]["url"].startswith("data:image/png;base64,")


def test_an_image_is_otherwise_named(picture, connect):
    answer = camel_tool(connect(), "read_media_file")(path=str(picture))
    assert answer.endswith(f"\n[Left out: image/png, {picture.stat().st_size} bytes]")
