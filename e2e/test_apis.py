"""A real FastAPI application, served from its own /openapi.json to a real CAMEL agent."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.desk import PIXEL, desk, serve
from harness.model import error_of, script
from harness.project import eventually
from harness.stock import stock_agent

MANIFEST = """\
approval: inbox
apis:
  - name: desk
    openapi: {url}/openapi.json
    retries: 1
"""


@pytest.fixture
def writes():
    return []


@pytest.fixture(autouse=True)
def url(project, writes):
    with serve(desk(writes)) as url:
        project.manifest.write_text(MANIFEST.format(url=url))
        yield url


@pytest.fixture
def ask(project, model):
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        yield ask


def test_reads_are_free_and_say_when_there_is_more(project, model, ask, url):
    first, last, logo, report = ask(
        script(
            ("list_tickets", {"page": None}),
            ("list_tickets", {"page": 2}),
            ("logo", {}),
            ("report", {}),
        )
    )
    link = f'<{url}/tickets?page=2>; rel="next"'
    assert json.loads(first) == {"status": 200, "headers": {"Link": link}, "body": [1, 2]}
    assert json.loads(last) == [3, 4]
    assert "image/png" in logo
    assert json.loads(report) == {"asked": 2}
    assert all(tool["function"]["strict"] for tool in model.tools)
    assert json.loads(project.cli("approvals", "list", "--all", "--json")) == []


def test_without_retries_the_model_is_told_how_long_to_wait(project, model, url):
    project.manifest.write_text(MANIFEST.format(url=url).replace("retries: 1", "retries: 0"))
    with stock_agent(model, project.mcp_server("stdio")) as ask:
        error = error_of(ask(script(("report", {})))[0])
    assert error["kind"] == "tool-error"
    assert "429" in error["message"]
    assert "1s" in error["message"]


FILE = {"filename": "ü.png", "content_type": "image/png", "text": None}
FILE["base64"] = base64.b64encode(PIXEL).decode()


@pytest.mark.parametrize(
    ("tool", "arguments", "effect", "answer"),
    [
        (
            "create_ticket",
            {"title": "Hi", "urgent": None},
            {"title": "Hi", "urgent": False},
            "/tickets/5",
        ),
        (
            "comment",
            {"number": 5, "text": "a&b=ü", "tags": ["x", "y"]},
            (5, "a&b=ü", ["x", "y"]),
            "noted",
        ),
        ("attach", {"number": 5, "file": FILE}, (5, "ü.png", "image/png", PIXEL), "attached"),
    ],
    ids=["json", "form", "upload"],
)
def test_a_write_waits_for_approval(project, ask, url, writes, tool, arguments, effect, answer):
    with ThreadPoolExecutor() as pool:
        step = pool.submit(ask, script((tool, arguments), retry=True))
        [request] = eventually(project.approvals)
        assert writes == []
        assert f"POST {url}/tickets" in project.cli("approvals", "show", request["id"])
        project.cli("approvals", "approve", request["id"])
        assert answer in step.result()[-1]
    assert writes == [effect]


def test_init_writes_a_manifest_that_works(project, url):
    project.manifest.unlink()
    project.cli("init", "--from", f"{url}/openapi.json")
    assert json.loads(project.cli("call", "list_tickets", '{"page": 3}')) == [5, 6]
