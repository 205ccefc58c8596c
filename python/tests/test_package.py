"""The package as a user installs it."""

import os
import subprocess
import sys

import mcp_tools_camel
from harness.programs import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def test_the_wheel_installs_and_calls_a_tool(project):
    wheels, site = project.dir / "wheels", project.dir / "site"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*PIP, "wheel", *offline, "-w", wheels, ROOT / "python"], check=True)
    [wheel] = wheels.glob("*.whl")
    subprocess.run([*PIP, "install", *offline, "--target", site, wheel], check=True)

    assert (site / "mcp_tools_camel/py.typed").exists()
    [metadata] = site.glob("*.dist-info/METADATA")
    assert "Requires-Dist: mcp<2" in metadata.read_text()
    program = f"""
import mcp_tools_camel as bridge
with bridge.Server.stdio(binary={str(project.binary)!r}) as server:
    print(bridge.__file__, bridge.camel_tool(server, "once")())
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=project.dir,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
    )
    assert output == f"{site}/mcp_tools_camel/__init__.py first\n"


def test_nothing_public_can_approve():
    assert sorted(mcp_tools_camel.__all__) == [
        "IntegrationError",
        "Server",
        "ToolFailed",
        "ToolUsageError",
        "camel_tool",
        "camel_tools",
        "openai_tool_schema",
    ]
    public = [name for name in vars(mcp_tools_camel.Server) if not name.startswith("_")]
    assert public == ["stdio", "http", "close"]
