"""Reloads under constant calls lose nothing, repeat nothing and leak nothing."""

import itertools
import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import psutil

from harness.project import eventually
from harness.reloading import RELOADED, UPSTREAM, OverHTTP, outcome

RELOADS = 100
TOOLS = [f"{kind}_{mode}" for kind in ("command", "sql", "up") for mode in ("record", "confirm")]
PARAMS = {"id": {"type": "string"}, "gate": {"type": "string", "default": "."}}
RECORD = 'until [ -e "$2" ]; do sleep 0.05; done; echo "$1" >> effects; echo "$1"'
CONNECTIONS = """SELECT count(*) AS n FROM pg_stat_activity
    WHERE application_name LIKE 'version%'
    AND application_name <> current_setting('application_name')"""


def configure(project, postgres_url, version):
    """Write a manifest in which each backend of a `record` tool changes with every third version.

    The `confirm` tools keep their destination, so their requests stay good.
    """

    def tool(name, **keys):
        return {"name": name, "description": f"Version {version}.", "params": PARAMS} | keys

    def sql(database):
        statement = "INSERT INTO effects SELECT :id WHERE :gate <> '' RETURNING id"
        return {"database": database, "statement": statement}

    command = ["sh", "-c", RECORD, "sh", "{{id}}", "{{gate}}"]
    changing_command = {"argv": command, "env": {"V": str(version // 3)}}
    separator = "&" if "?" in postgres_url else "?"
    changing_url = f"{postgres_url}{separator}application_name=version{(version + 1) // 3}"
    upstream = {"command": UPSTREAM, "include": ["record"], "timeout": "10m"}
    project.configure(
        approval="inbox",
        answer_within="100ms",
        auth={
            "agents": [{"name": "bot", "tokens": ["bot-token", f"spare-token-{version}"]}],
            "reviewers": [{"name": "desk", "token": "desk-token"}],
        },
        databases={
            "changing": {"url": changing_url, "init": "schema.sql"},
            "steady": {"url": postgres_url},
        },
        tools=[
            tool("command_record", command=changing_command, timeout="10m"),
            tool("command_confirm", command=command),
            tool("sql_record", sql=sql("changing")),
            tool("sql_confirm", sql=sql("steady")),
            query("rows", "SELECT string_agg(id, ' ') AS ids FROM effects"),
            query("old_connections", CONNECTIONS),
        ],
        servers=[
            upstream | {"name": "up", "prefix": "up_", "env": {"V": str((version + 2) // 3)}},
            upstream | {"name": "steady", "prefix": "up_confirm_"},
        ],
        rules=[{"tools": ["*_confirm*"], "confirm": True}],
    )


def query(name, statement):
    sql = {"database": "changing", "statement": statement}
    return {"name": name, "description": "A query.", "sql": sql}


def call_to_end(server, tool, **arguments):
    name = "up_confirm_record" if tool == "up_confirm" else tool
    answer = server.call(name, **arguments)
    deadline = time.monotonic() + 300
    while outcome(answer) in ("tool-running", "approval-pending"):
        assert time.monotonic() < deadline, answer
        answer = server.call(name, answer, **arguments)
    assert not answer.get("isError"), answer
    return outcome(answer)


def resources(server):
    metrics = server.fetch("/metrics")[1]
    counts = {
        name: int(re.search(rf"^{name} (\d+)$", metrics, re.MULTILINE)[1])
        for name in ("go_goroutines", "process_open_fds")
    }
    return counts | {"processes": len(psutil.Process(server.process.pid).children(recursive=True))}


def test_a_hundred_reloads_under_constant_calls(project, postgres_url):
    (project.dir / "schema.sql").write_text("CREATE TABLE IF NOT EXISTS effects (id text);")
    configure(project, postgres_url, 0)
    server = OverHTTP(project.serve_http(), "bot-token")
    answered, stop_calling, stop_reviewing = [], threading.Event(), threading.Event()

    def call(tool, call_id, **more):
        assert call_id in call_to_end(server, tool, id=call_id, **more)
        answered.append(call_id)

    def keep_calling(tool):
        for n in itertools.takewhile(lambda _: not stop_calling.is_set(), itertools.count()):
            call(tool, f"{tool}-{n}")

    def keep_approving():
        while not stop_reviewing.wait(0.05):
            for request in pending():
                if "held" not in request["arguments"]["id"] or stop_calling.is_set():
                    path = f"/approvals/api/requests/{request['id']}/approve"
                    server.fetch(path, {}, "desk-token")

    def pending():
        body = server.fetch("/approvals/api/requests", token="desk-token")[1]
        return [request for request in json.loads(body) if request["state"] == "pending"]

    with ThreadPoolExecutor(20) as pool:
        reviewer, callers = pool.submit(keep_approving), []
        try:
            for tool in TOOLS:
                call(tool, f"{tool}-first")
            before = resources(server)
            # These wait for approval, or run, through all the reloads.
            callers += [pool.submit(call, t, f"{t}-held") for t in TOOLS if "confirm" in t]
            for tool in ("command_record", "up_record"):
                callers.append(pool.submit(call, tool, f"{tool}-held", gate="gate"))
            eventually(lambda: len(pending()) == 3)
            callers += [pool.submit(keep_calling, tool) for tool in TOOLS]
            for version in range(1, RELOADS + 1):
                configure(project, postgres_url, version)
                assert RELOADED in server.reload()
            assert not [call_id for call_id in answered if "held" in call_id]
        finally:
            stop_calling.set()
            (project.dir / "gate").touch()
            wait(callers, timeout=60)
            stop_reviewing.set()
        for task in [*callers, reviewer]:
            task.result(30)

    [row] = json.loads(call_to_end(server, "rows"))
    assert Counter(project.lines("effects") + row["ids"].split()) == Counter(answered)
    assert len(answered) > RELOADS

    eventually(lambda: json.loads(call_to_end(server, "old_connections")) == [{"n": 0}])
    # Pools and the store may have grown by a few connections. A leak would add 33 or more.
    slack = {"go_goroutines": 10, "process_open_fds": 15, "processes": 0}
    eventually(lambda: all(n <= before[k] + slack[k] for k, n in resources(server).items()))
    print(len(answered), "calls; before:", before, "after:", resources(server))
