"""Many clients that send the largest legal requests, to a server under a cap on its memory.

Set MCP_TOOLS_LOAD_SECONDS=30 and pass -s for the full run and its figures.
"""

import collections
import http.client
import itertools
import json
import os
import re
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

CLIENTS = 50
SECONDS = float(os.environ.get("MCP_TOOLS_LOAD_SECONDS", "1"))
MEMORY_CAP = 2_000_000_000
ITEMS = b",".join([b'{"a":1}'] * 500_000)
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}

ITEM = {"type": "object", "properties": {"a": {"type": "integer"}}}
PARAMS = {"n": {"type": "integer"}, "items": {"type": "array", "items": ITEM}}
TOOLS = {
    "quick": {"command": ["true"]},
    "confirmed": {"command": ["true"], "confirm": True},
    "slow": {"command": ["sleep", "20"]},
}
# On a busy machine a quick tool outlasts answer_within, and so does storing a large request.
ADMITTED = {
    "quick": {"ok", "tool-running"},
    "confirmed": {"approval-pending", "internal-error"},
    "slow": {"tool-running"},
}


def call(url, tool, number, items):
    """Return "ok" or the kind of the error."""
    head = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s",' % tool.encode()
    parts = [head + b'"arguments":{"n":%d,"items":[' % number, items, b"]}}}"]
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    try:
        length = {"Content-Length": str(sum(map(len, parts)))}
        connection.request("POST", "/mcp", parts, HEADERS | length)
        response = connection.getresponse()
        assert response.status == 200
        answer = json.load(response)
    finally:
        connection.close()
    if "error" in answer:
        return answer["error"]["data"]["kind"]
    if not answer["result"].get("isError"):
        return "ok"
    return json.loads(answer["result"]["content"][0]["text"])["error"]["kind"]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap and the peak are Linux's")
@pytest.mark.parametrize("tool", TOOLS)
def test_large_requests_are_answered_or_refused_and_small_ones_pass(project, tool):
    tools = [
        {"name": name, "description": "A tool.", "params": PARAMS, **keys}
        for name, keys in TOOLS.items()
    ]
    project.configure(tools=tools, rules=None, approval="inbox", databases=None)
    server = project.serve_http()
    # Go reserves address space that it never uses, so the cap is on writable memory.
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    numbers = itertools.count()
    end = time.monotonic() + SECONDS

    def send_large():
        kinds = [call(server.url, tool, next(numbers), ITEMS)]
        while time.monotonic() < end:
            kinds.append(call(server.url, tool, next(numbers), ITEMS))
        return kinds

    slowest = 0.0
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(send_large) for _ in range(CLIENTS)]
        while not all(client.done() for client in clients):
            began = time.monotonic()
            assert call(server.url, "quick", next(numbers), b"") == "ok"
            slowest = max(slowest, time.monotonic() - began)
            time.sleep(0.1)
    kinds = collections.Counter(kind for client in clients for kind in client.result())

    status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) // 1000
    print(f"\n{tool}: {dict(kinds)}; peak RSS {peak} MB; slowest small call {slowest:.2f} s")
    server.process.kill()  # A shutdown would wait for the slow tools.
    admitted = set(kinds) - {"run-limit-exceeded"}
    assert admitted
    assert admitted <= ADMITTED[tool]
