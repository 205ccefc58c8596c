"""The manual's commands run, its manifests load, and its code and links are real."""

import json
import re
import shlex
import subprocess
import textwrap

import pytest
import yaml

from harness.manual import blocks
from harness.model import error_of, results, script
from harness.programs import ROOT
from harness.project import eventually

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def commands(page):
    """Yield the arguments of each mcp-tools command line, in a block or in running text."""
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ").splitlines()
    for line in lines + re.findall(r"`([^`\n]+)`", page.read_text()):
        if match := re.match(r"(?:\$ )?(?:\w+=\S+ )*(?:bin/)?mcp-tools ([^|>&]+)", line):
            yield shlex.split(match[1], comments=True)


@every_page
def test_commands_and_flags_exist(project, page):
    for args in commands(page):
        path = " ".join(word for word in args[:2] if re.fullmatch("[a-z]+", word))
        # Running text may name a flag without its value, and --help must not become that.
        if len(args) > 1 and re.fullmatch("--[a-z-]+", args[-1]) and args[-1] != "--help":
            usage = project.cli(*args[:-1], "--help")
            assert re.search(rf"{args[-1]}(?![\w-])", usage), args
        else:
            usage = project.cli(*args, "--help")
        assert f"mcp-tools {path}" in usage or args[0] == "call", args


def test_manifests_load(project):
    loaded = 0
    for page in PAGES:
        if page.name.startswith("guide-"):
            continue  # test_guides.py follows these from start to end.
        for text in blocks(page, "yaml"):
            keys = yaml.safe_load(text)
            if "tools" not in keys and not keys.keys() <= {"name", "approval", "auth"}:
                continue  # A part of one tool, or servers that do not exist.
            if "tools" not in keys:
                text += "tools: [{name: get_one, description: One., command: [echo]}]\n"
            for name in re.findall(r"\$\{(\w+)\}", text):
                project.env[name] = f"https://{name.lower()}.example.com"
            project.manifest.write_text(text)
            assert json.loads(project.cli("export")), page
            loaded += 1
    assert loaded >= 3


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_library_pages_code_is_the_examples():
    example = (ROOT / "examples/goserver/main.go").read_text()
    snippets = blocks(ROOT / "docs/library.md", "go")
    assert snippets
    for snippet in snippets:
        assert snippet in example or textwrap.indent(snippet, "\t") in example


def test_the_readmes_demo_asks_and_runs(project):
    server = project.serve_http("--demo")
    eventually(lambda: re.search(r"Review: +http\S+", server.log.read_text()))
    [args] = (args for args in commands(ROOT / "README.md") if args[:2] == ["call", "--demo"])
    with subprocess.Popen([project.binary, *args], env=project.env, stdout=subprocess.PIPE) as call:
        project.callback(call.kill)
        [request] = eventually(project.approvals)
        project.cli("approvals", "approve", request["id"])
        assert json.loads(call.stdout.read())[0]["amount"] == 120
    assert len(json.loads(project.cli("call", "--demo", "list_invoices"))) == 1


def test_the_readmes_agent_reaches_its_manifest(project, model, monkeypatch):
    readme = ROOT / "README.md"
    [manifest], [_, code] = blocks(readme, "yaml"), blocks(readme, "python")
    project.manifest.write_text(manifest + "answer_within: 100ms\n")
    (project.dir / "mcp.json").write_text(project.cli("config"))
    monkeypatch.chdir(project.dir)
    prompt = script(("push_tag", {"tag": "v1.4.0"}))
    names = {"model": model.agent([]).model_backend, "prompt": prompt}
    exec(re.sub(r"agent.step\(.*\)", "response = agent.step(prompt)", code), names)
    assert error_of(results(names["response"])[0])["kind"] == "approval-pending"
    assert [request["arguments"] for request in project.approvals()] == [{"tag": "v1.4.0"}]
