"""Each guide works when its files are saved, and its commands typed, as it says."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

import psutil

from harness.manual import blocks, files
from harness.model import script
from harness.programs import GO_ENV, ROOT
from harness.project import eventually
from harness.terminal import Terminal


def save(project, texts):
    for name, text in texts.items():
        (project.dir / name).parent.mkdir(parents=True, exist_ok=True)
        (project.dir / name).write_text(text)


@contextlib.contextmanager
def shell(project, commands):
    """Run commands in a terminal, with mcp-tools on the PATH, and at the end stop them all."""
    path = f"{project.binary.parent}{os.pathsep}{project.env['PATH']}"
    env = project.env | {"PATH": path, "PAGER": "cat", "MCP_TOOLS_BIN": str(project.binary)}
    argv = ["bash", "-c", commands]
    with Terminal(argv, cwd=project.dir, env=env, start_new_session=True) as terminal:
        try:
            yield terminal
        finally:
            os.killpg(terminal.process.pid, signal.SIGKILL)


def test_guarding_a_toolkit(project, model):
    page = ROOT / "docs/guide-python.md"
    run_agent, watch, look_back = blocks(page, "sh")
    # The default model would download its tokenizer's tables.
    offline = (
        "import camel.models, harness.model\n"
        "camel.models.OpenAIModel.token_counter = harness.model._ByteCounter()"
    )
    save(project, files(page) | {"site/sitecustomize.py": offline})
    writes = [
        ("write_to_file", {"title": "Haiku", "content": word, "filename": f"poems/{word}.txt"})
        for word in ("rain", "snow")
    ]
    follow = model.next_message
    model.next_message = lambda messages: follow(
        [m | {"content": script(*writes)} if m["role"] == "user" else m for m in messages]
    )
    project.env |= {
        "PYTHONPATH": f"{project.dir / 'site'}{os.pathsep}{ROOT / 'e2e'}",
        "OPENAI_API_KEY": "unused",
        "OPENAI_API_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
    }
    with shell(project, run_agent) as agent, shell(project, watch) as reviewer:
        assert "+rain" in reviewer.read_until("[q]uit")
        assert not (project.dir / "work/poems").exists()
        reviewer.type("g\n")
        offers = reviewer.read_until("Which")
        [folder] = (line for line in offers.splitlines() if "poems" in line and ".txt" not in line)
        reviewer.type(folder.split()[0].strip(".") + "\n")
        for question in ("For how long?", "For how many more calls?"):
            reviewer.read_until(question)
            reviewer.type("\n")
        agent.read_until("Done.")
    assert (project.dir / "work/poems/snow.txt").read_text() == "snow"
    with shell(project, look_back + "echo finished") as terminal:
        assert 'under("poems")' in terminal.read_until("finished")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def test_an_api_and_a_database_behind_finance(project):
    page = project.dir / "guide.md"
    text = (ROOT / "docs/guide-team.md").read_text()
    page.write_text(text.replace("8000", free_port()).replace("8080", free_port()))
    shutil.copytree(ROOT / "examples/support", project.dir, dirs_exist_ok=True)
    save(project, files(page))
    start_api, serve, start_agent, watch, read_record = blocks(page, "sh")
    # The reader of the guide waits for each step, as `read` does here.
    steps = [start_api.replace("pip install", "pip show"), serve, start_agent + watch + read_record]
    limit = """mcp-tools call set_credit_limit '{"id": 1, "limit": 9}'\n"""
    with shell(project, "read\n".join(steps) + "echo finished\n" + limit) as terminal:
        terminal.read_until("Uvicorn running")
        terminal.type("\n")
        checked = " ".join(terminal.read_until("/mcp").split())
        assert "warning" not in checked
        assert "1 of finance args.amount > 100 create_refund" in checked
        assert "1 of finance over the budget for args.amount create_refund" in checked
        terminal.type("\n")
        assert "'amount': 40" in terminal.read_until("[q]uit")
        terminal.type("a\n")
        terminal.read_until("'amount': 250")
        children = psutil.Process(terminal.process.pid).children()
        [watcher] = (child for child in children if "watch" in child.cmdline())
        watcher.terminate()
        record = terminal.read_until("finished")
        assert "cfo" in record
        assert "checkpoint" in record
        [request] = eventually(project.approvals)
        assert request["requirements"][0]["reviewers"] == ["finance"]
        assert "Acme" in project.cli("approvals", "show", request["id"])


def test_adding_a_backend(project):
    page = ROOT / "docs/guide-backend.md"
    table = "internal/app/catalog/sources.go"
    package = '"github.com/mcptools/mcp-tools/internal/app/backend/appendline"'
    changed = (ROOT / table).read_text().replace("import (", f"import (\n{package}")
    changed = changed.replace("backend.Source{", "backend.Source{\nappendline.Source,")
    texts = files(page) | {table: changed}
    save(project, texts)
    # An overlay leaves the clone as it is.
    overlay = {name: str(project.dir / name) for name in texts if name.endswith(".go")}
    save(project, {"overlay.json": json.dumps({"Replace": overlay})})

    def go(*arguments, output, package):
        flags = ["-overlay", project.dir / "overlay.json", "-o", project.dir / output]
        subprocess.run(["go", *arguments, *flags, package], cwd=ROOT, env=GO_ENV, check=True)

    commands, run_tests = blocks(page, "sh")
    # `go test` and `go vet` would enter the package's folder, which only the overlay has.
    go("test", "-c", "-vet=off", output="bin/tests", package=run_tests.split()[-1])
    tested = subprocess.check_output([project.dir / "bin/tests", "-test.v"], text=True)
    assert tested.count("--- PASS") == 2

    go("build", output="bin/mcp-tools", package="./cmd/mcp-tools")
    two_lines = r"""bin/mcp-tools call -f notes.yaml add_note '{"text": "a\nb"}'"""
    with shell(project, commands.removeprefix("make build\n") + two_lines) as terminal:
        assert "Added." in terminal.read_until("- Buy milk")
        terminal.read_until("no line break")
    assert project.lines("notes.txt") == ["- Buy milk"]

    with (project.dir / "notes.yaml").open("a") as manifest:
        manifest.write("    preview: {append: {file: notes.txt, line: unapproved}}\n")
    with shell(project, "bin/mcp-tools check -f notes.yaml; echo status $?.") as terminal:
        assert '"append"' in terminal.read_until("status 2.")
