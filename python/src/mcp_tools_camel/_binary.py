"""Finds the mcp-tools program."""

import importlib.metadata
import os
import sys
from pathlib import Path

_NAME = "mcp-tools.exe" if sys.platform == "win32" else "mcp-tools"


def find_binary() -> str:
    """Return $MCP_TOOLS_BIN, or the program of this package's wheel, or a name for the PATH."""
    if chosen := os.environ.get("MCP_TOOLS_BIN"):
        return chosen
    site = Path(__file__).parent.parent
    for installed in importlib.metadata.distributions(name="mcp-tools-camel", path=[str(site)]):
        recorded = [file for file in installed.files or () if file.name == _NAME]
        # `pip install --target` moves the program after it has written the record.
        for path in [site / "bin" / _NAME, *(site / file for file in recorded)]:
            if path.is_file():
                return os.path.normpath(path)
    return _NAME
