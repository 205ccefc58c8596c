"""The Python examples, run as a user runs them."""

import os
import re
import subprocess
import sys

import pytest

from harness.model import error_of, results, script
from harness.programs import ROOT


@pytest.mark.parametrize("example", ["camel_agent.py", "camel_tools.py"])
def test_the_agent_gets_one_refund_and_is_denied_the_other(project, example):
    env = os.environ | {
        "MCP_TOOLS_BIN": str(project.binary),
        "PYTHONPATH": str(ROOT / "python/src"),
    }
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / example],
        cwd=project.dir,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    orders, refunded, denied = (line for line in done.stdout.splitlines() if "->" in line)
    assert "Espresso machine" in orders
    assert "Kettle" in refunded
    assert "approval-denied" in denied
    assert "Refunds over 100 need a manager." in denied


def test_the_manuals_recipe_for_the_exported_file_runs(project, model, monkeypatch):
    manual = (ROOT / "docs/camel.md").read_text()
    recipe = re.search(r"## The exported file.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    (project.dir / "tools.json").write_text(project.cli("export"))
    (project.dir / "mcp-tools").symlink_to(project.binary)
    monkeypatch.setenv("PATH", str(project.dir), prepend=os.pathsep)
    monkeypatch.chdir(project.dir)
    names = {}
    exec(recipe, names)

    calls = [("send_invoice", {"customer": "acme", "amount": 20}), ("refuse", {})]
    with pytest.warns(UserWarning, match="description is missing"):
        sent, refused = results(model.agent(names["tools"]).step(script(*calls)))
    assert "acme" in sent
    assert error_of(refused)["kind"] == "tool-error"
    assert project.invoices() == [("acme", 20)]
