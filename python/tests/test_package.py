"""The package as a user installs it."""

import os
import re
import subprocess
import sys

import pytest

import mcp_tools_camel
from harness.model import text, tool_call
from harness.programs import ROOT
from harness.terminal import Terminal

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
WITHOUT_GO = {"PATH": os.devnull}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Set up before `project` changes HOME, where Go keeps its caches."""
    wheels = tmp_path_factory.mktemp("wheels")
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", wheels, ROOT / "python"], check=True)
    [wheel] = wheels.glob("*.whl")
    return wheel


@pytest.mark.parametrize("place", ["--prefix", "--target"])
def test_the_readmes_agent_runs_from_the_wheel_alone(wheel, project, model, place):
    home = project.dir / "installed"
    subprocess.run([*PIP, "install", *OFFLINE, "-I", place, home, wheel], check=True)
    [package] = home.glob("**/mcp_tools_camel")
    assert (package / "py.typed").exists()
    assert "Requires-Dist: mcp<2" in next(home.glob("**/METADATA")).read_text()
    assert subprocess.check_output([home / "bin/mcp-tools", "--version"]).startswith(b"mcp-tools")

    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert len(code.splitlines()) <= 12
    (project.dir / "agent.py").write_text(code)
    call = ("write_to_file", {"title": "Haiku", "content": "Rain.", "filename": "haiku.txt"})
    model.next_message = lambda messages: (
        text("Done.") if messages[-1]["role"] == "tool" else tool_call(call, "call_1")
    )
    (package.parent / "sitecustomize.py").write_text(
        # The default model would download its tokenizer's tables.
        "import camel.models, harness.model\n"
        "camel.models.OpenAIModel.token_counter = harness.model._ByteCounter()"
    )
    env = WITHOUT_GO | {
        "HOME": str(project.dir),
        "PYTHONPATH": f"{package.parent}{os.pathsep}{ROOT / 'e2e'}",
        "OPENAI_API_KEY": "unused",
        "OPENAI_API_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
    }
    with Terminal([sys.executable, "agent.py"], cwd=project.dir, env=env) as terminal:
        assert "Rain." in terminal.read_until("Run write_to_file? [y/N")
        assert not list(project.dir.glob("**/haiku.txt"))
        terminal.type("y\n")
        terminal.read_until("Done.")
        assert terminal.process.wait() == 0
    assert next(project.dir.glob("**/haiku.txt")).read_text() == "Rain."


def test_a_build_without_go_says_so(tmp_path):
    argv = [*PIP, "wheel", *OFFLINE, "-w", tmp_path, ROOT / "python"]
    assert "needs Go" in subprocess.run(argv, env=WITHOUT_GO, capture_output=True, text=True).stderr
    subprocess.run(argv, env=WITHOUT_GO | {"MCP_TOOLS_WITHOUT_BINARY": "1"}, check=True)
    assert next(tmp_path.glob("*.whl")).name.endswith("py3-none-any.whl")


def test_nothing_public_can_approve():
    assert sorted(mcp_tools_camel.__all__) == [
        "GuardedTools",
        "IntegrationError",
        "Server",
        "ToolError",
        "ToolFailed",
        "ToolUsageError",
        "camel_tool",
        "camel_tools",
        "guard",
        "openai_tool_schema",
    ]
    public = [name for name in vars(mcp_tools_camel.Server) if not name.startswith("_")]
    assert public == ["stdio", "http", "close"]
