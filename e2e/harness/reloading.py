"""Plain clients of a server whose manifest changes."""

import json
import queue
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from .project import HTTPServer, Project, eventually

UPSTREAM = [sys.executable, "-I", "-S", str(Path(__file__).with_name("upstream.py"))]
RELOADED = "reloaded the manifest"
REFUSED = "the manifest was not reloaded"


class Running:
    """A server's process and its log."""

    process: subprocess.Popen[bytes]
    log: Path

    def reloads(self) -> list[str]:
        """Return the log's line for each reload, done or refused."""
        lines = self.log.read_text().split("\n")[:-1]
        return [line for line in lines if RELOADED in line or REFUSED in line]

    def reload(self) -> str:
        """Send SIGHUP, and return what the log says of it."""
        before = len(self.reloads())
        self.process.send_signal(signal.SIGHUP)
        return eventually(lambda: self.reloads()[before:])[0]

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.request("tools/list", {})["result"]["tools"]]

    def call(self, tool: str, resume: dict[str, Any] | None = None, **arguments: Any) -> Any:
        """Return a call's result, or its JSON-RPC error. resume is a call-again result."""
        params: dict[str, Any] = {"name": tool, "arguments": arguments}
        if resume:
            params["_meta"] = resume["_meta"]
        answer = self.request("tools/call", params)
        return answer.get("result") or answer["error"]


class OverHTTP(Running):
    def __init__(self, server: HTTPServer, token: str = "") -> None:
        self.server, self.process, self.log, self.token = server, server.process, server.log, token

    def fetch(self, path: str, body: Any = None, token: str = "") -> tuple[int, str]:
        """Return the status and the body of a GET, or of a POST if there is a body."""
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
        }
        data = None if body is None else json.dumps(body).encode()
        url = self.server.url.removesuffix("/mcp") + path
        try:
            with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read().decode()

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        status, body = self.fetch("/mcp", message, self.token)
        return dict(json.loads(body)) if status == 200 else {"error": status}


class OverStdio(Running):
    def __init__(self, project: Project, *flags: str) -> None:
        self.log = project.dir / "stdio.log"
        self.notifications: list[str] = []
        self._answers: queue.Queue[dict[str, Any]] = queue.Queue()
        argv, pipe = [str(project.binary), "serve", *flags], subprocess.PIPE
        with self.log.open("wb") as stderr:
            self.process = subprocess.Popen(
                argv, cwd=project.dir, env=project.env, stdin=pipe, stdout=pipe, stderr=stderr
            )
        reader = threading.Thread(target=self._read)
        reader.start()
        project.enter_context(self.process)
        project.callback(reader.join)
        project.callback(self.process.kill)
        self.request("initialize", {"protocolVersion": "2025-11-25"})

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            message = json.loads(line)
            if "id" in message:
                self._answers.put(message)
            else:
                self.notifications.append(message["method"])

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return self._answers.get(timeout=30)


def outcome(result: dict[str, Any]) -> str:
    """Return a result's text or, if it is an error, its kind."""
    assert "content" in result, result
    text: str = result["content"][0]["text"]
    return str(json.loads(text)["error"]["kind"]) if result.get("isError") else text.strip()
