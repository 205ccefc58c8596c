"""The official MCP conformance suite on a fixture server, and MCP Inspector on the demo."""

import fnmatch
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.programs import ROOT, require

HERE = Path(__file__).parent

# Scenarios, or scenario/check, that do not apply. docs/operations.md says why.
NOT_APPLICABLE = [
    "prompts-*",
    "completion-complete",
    "caching/sep-2549-prompts-list-caching-hints",
    "resources-read-*",
    "resources-templates-read",
    "resources-*subscribe",
    "tools-call-sampling",
    "tools-call-elicitation",
    "elicitation-*",
    "input-required-result-*",
    "server-stateless/sep-2575-server-rejects-undeclared-capability",
    "server-stateless/sep-2575-missing-capability-http-400",
    "tools-call-with-logging",
    "tasks-*",
    "http-custom-header-server-validation",
]
# These have nothing to try where there are no sessions, and say so without failing.
NEED_SESSIONS = ["server-session-lifecycle", "server-sse-polling", "server-sse-multiple-streams"]


@pytest.fixture(scope="module")
def npx():
    """Install what package-lock.json pins, and return a function that runs one of its programs."""
    modules, lock = HERE / "node_modules", HERE / "package-lock.json"
    installed = modules / "installed-from.json"
    if not installed.exists() or installed.read_bytes() != lock.read_bytes():
        npm = require("npm")
        subprocess.run([npm, "ci", "--ignore-scripts"], cwd=HERE, check=True)
        # The one install script that is needed fetches this platform's Node.
        subprocess.run([npm, "rebuild", "node"], cwd=HERE, check=True)
        shutil.copy(lock, installed)

    def run(*argv):
        env = os.environ | {"PATH": f"{modules / '.bin'}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(argv, env=env, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture(scope="module")
def fixture_url():
    argv = ["go", "run", "./fixture"]
    with subprocess.Popen(argv, cwd=HERE, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().decode().strip()
        assert url, "the fixture server did not start"
        yield url


def applies(name):
    return not any(fnmatch.fnmatch(name, pattern) for pattern in NOT_APPLICABLE)


@pytest.mark.parametrize(("revision", "scenarios"), [("2025-11-25", 14), ("2026-07-28", 16)])
def test_conformance(npx, fixture_url, tmp_path, revision, scenarios):
    done = npx(
        "conformance", "server", "--url", fixture_url, "--requirements", revision, "-o", tmp_path
    )
    passed, failed = set(), {}
    for report in tmp_path.glob("*/checks.json"):
        # A folder is named server-SCENARIO-YYYY-MM-DDTHH-MM-SS-MMMZ.
        scenario = report.parent.name.removeprefix("server-").rsplit("-", 6)[0]
        for check in json.loads(report.read_text()):
            name = f"{scenario}/{check['id']}"
            if not applies(scenario) or not applies(name):
                continue
            tolerated = check["status"] == "WARNING" and scenario in NEED_SESSIONS
            if check["status"] == "SUCCESS":
                passed.add(scenario)
            elif check["status"] in ("FAILURE", "WARNING") and not tolerated:
                failed[name] = check.get("errorMessage")
    assert failed == {}
    assert len(passed) == scenarios, (sorted(passed), done.stderr)


def test_the_docs_list_what_does_not_apply():
    page = (ROOT / "docs/operations.md").read_text()
    names = [pattern.split("/")[-1] for pattern in NOT_APPLICABLE + NEED_SESSIONS]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_inspector_lists_and_calls_the_demo(npx, project):
    url = project.serve_http("--demo").url

    def inspect(*args):
        done = npx("mcp-inspector", "--cli", url, "--transport", "http", "--method", *args)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    names = {tool["name"] for tool in inspect("tools/list")["tools"]}
    assert {"get_shipping_rate", "send_invoice"} <= names
    arguments = ["--tool-arg", "destination=NO", "--tool-arg", "weight_kg=2"]
    answer = inspect("tools/call", "--tool-name", "get_shipping_rate", *arguments)
    assert not answer.get("isError")
    assert '"destination":"NO"' in answer["content"][0]["text"]
