"""The example manifests, each from `init` and `config` to an approved call by a CAMEL agent."""

import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness.model import error_of, script
from harness.programs import GO_ENV, ROOT, require
from harness.project import eventually
from harness.stock import stock_agent


def agent_for(project, model, example, **variables):
    project.manifest.unlink()
    project.cli("init")
    shutil.copytree(ROOT / "examples" / example, project.dir, dirs_exist_ok=True)
    project.env |= variables
    assert "warning" not in project.cli("check")
    [server] = json.loads(project.cli("config"))["mcpServers"].values()
    return stock_agent(model, server)


def approved(project, ask, call):
    """Make one call, approve it from the command line, and return its result."""
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, script(call, retry=True))
        eventually(lambda: answer.done() or project.approvals())
        assert not answer.done(), answer.result()
        [request] = project.approvals()
        project.cli("approvals", "approve", request["id"][:6])
        return answer.result()[-1]


def test_a_git_helper_pushes_only_what_is_approved(project, model):
    def git(*args):
        argv = [require("git"), *args]
        return subprocess.check_output(argv, cwd=project.dir, env=project.env, text=True).strip()

    git("config", "--global", "user.name", "test")
    git("config", "--global", "user.email", "test@example.com")
    git("init", "--quiet", "--initial-branch=work")
    git("init", "--quiet", "--bare", "origin.git")
    git("remote", "add", "origin", "origin.git")
    git("add", "schema.sql")

    with agent_for(project, model, "git") as ask:
        _, log = ask(script(("git_commit", {"message": "--amend; it"}), ("git_log", {})))
        commit, subject = log.strip().split(" ", 1)
        assert subject == "--amend; it"
        [refused] = ask(script(("git_push", {"commit": commit, "branch": "main"})))
        assert error_of(refused)["kind"] == "guardrail-blocked"
        assert git("ls-remote", "origin") == ""
        approved(project, ask, ("git_push", {"commit": commit, "branch": "fix"}))
    assert git("ls-remote", "origin").split() == [git("rev-parse", "HEAD"), "refs/heads/fix"]


def test_a_rest_api_gets_its_secret_and_the_model_does_not(project, model):
    token, replies = "desk-4f9a1c77e2", []

    class Desk(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"from": "buyer@example.com", "debug": self.headers["Authorization"]})

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            replies.append((self.path, json.loads(body)))
            self.answer({"ok": True})

        def answer(self, value):
            self.send_response(200 if self.headers["Authorization"] == f"Bearer {token}" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

    desk = project.enter_context(HTTPServer(("127.0.0.1", 0), Desk))
    threading.Thread(target=desk.serve_forever, daemon=True).start()
    project.callback(desk.shutdown)
    url = f"http://127.0.0.1:{desk.server_port}"

    with agent_for(project, model, "helpdesk", DESK_URL=url, DESK_TOKEN=token) as ask:
        ticket, _ = ask(
            script(("get_ticket", {"id": 7}), ("reply_to_ticket", {"id": 7, "text": "Known."}))
        )
        approved(project, ask, ("reply_to_ticket", {"id": 7, "text": "Fixed.", "public": True}))
    assert json.loads(ticket)["from"] == "[redacted]"
    assert token not in json.dumps(model.requests) + project.cli("log", "--json")
    assert replies == [
        ("/tickets/7/replies", {"text": "Known.", "public": False}),
        ("/tickets/7/replies", {"text": "Fixed.", "public": True}),
    ]


def test_a_database_is_read_freely_and_updated_on_approval(project, model, postgres_url):
    def reprice(price):
        return "set_price", {"sku": "K-1", "old_price": 39.99, "new_price": price}

    with agent_for(project, model, "postgres", DATABASE_URL=postgres_url) as ask:
        found, injected, refused = ask(
            script(
                ("find_products", {"name": "kettle"}),
                ("find_products", {"name": "' OR true --"}),
                reprice(9.99),
            )
        )
        updated = approved(project, ask, reprice(44.99))
        [prices] = ask(script(("price_range", {})))
    assert json.loads(found) == [{"sku": "K-1", "name": "Kettle", "price": 39.99}]
    assert injected == "[]"
    assert error_of(refused)["kind"] == "guardrail-blocked"
    assert json.loads(updated) == {"rows_affected": 1}
    assert json.loads(prices) == [{"lowest": 6, "highest": 44.99}]


def test_the_go_example_serves_its_functions(project, model):
    subprocess.run(
        ["go", "build", "-o", project.dir / "goserver", "./examples/goserver"],
        cwd=ROOT,
        env=GO_ENV,
        check=True,
    )
    orders = [("ship", {"item": "bolt", "quantity": n}) for n in (4, 15, 99)]
    with stock_agent(model, {"command": str(project.dir / "goserver")}) as ask:
        small, trimmed, denied, stock = ask(script(*orders, ("list_stock", {})))
    assert json.loads(small) == {"shipped": 4, "left": 36}
    assert json.loads(trimmed)["edited_arguments"] == {"item": "bolt", "quantity": 10}
    assert "Bulk orders go through sales." in error_of(denied)["message"]
    assert json.loads(stock) == {"bolt": 26, "hinge": 3}
