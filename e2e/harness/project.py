"""A manifest in a temporary folder, and the binary's commands on it."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil  # type: ignore[import-untyped]
import yaml  # type: ignore[import-untyped]

from .programs import ROOT

T = TypeVar("T")


def eventually(condition: Callable[[], T | None], seconds: float = 30) -> T:
    """Return the first true value of a condition that another process brings about."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return value


def has_ended(pid: int) -> bool:
    """Report whether a process is gone, or only waits to be reaped."""
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


@dataclass
class HTTPServer:
    """A running `mcp-tools serve --http`."""

    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()


class Project(contextlib.ExitStack):
    """A copy of e2e/shop that is also HOME, so that its store is its own.

    Leaving it as a context stops the servers that it started.
    """

    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__()
        self.binary = binary
        self.dir = folder
        self.manifest = folder / "tools.yaml"
        self.env = {
            "HOME": str(folder),
            # In a manifest, python3 is then the Python that has the test requirements.
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        self._servers = 0
        shutil.copytree(ROOT / "e2e/shop", folder, dirs_exist_ok=True)

    def configure(self, **keys: Any) -> None:
        """Replace top-level keys of the manifest. None removes one."""
        merged = yaml.safe_load(self.manifest.read_text()) | keys
        self.manifest.write_text(json.dumps({k: v for k, v in merged.items() if v is not None}))

    def cli(self, *args: str) -> str:
        """Run a command that must succeed, and return its stdout."""
        done = subprocess.run(
            [self.binary, *args], cwd=self.dir, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def serve_http(self, *flags: str, address: str = "127.0.0.1:0") -> HTTPServer:
        """Start a server, and return once it listens."""
        self._servers += 1
        log = self.dir / f"server{self._servers}.log"
        with log.open("wb") as stderr:
            argv = [str(self.binary), "serve", "--http", address, *flags]
            process = subprocess.Popen(argv, cwd=self.dir, env=self.env, stderr=stderr)
        server = HTTPServer("", process, log)
        self.callback(server.stop)

        def listening() -> re.Match[str] | None:
            assert process.poll() is None, log.read_text()
            return re.search(r"MCP: +(http\S+)\s", log.read_text())

        server.url = eventually(listening)[1]
        return server

    def mcp_server(self, transport: str) -> dict[str, Any]:
        """Return an entry for MCPToolkit's `mcpServers`, starting the server if it is "http"."""
        if transport == "http":
            return {"type": "streamable_http", "url": self.serve_http().url}
        args = ["serve", "-f", str(self.manifest)]
        return {"command": str(self.binary), "args": args, "env": self.env}

    def approvals(self) -> list[dict[str, Any]]:
        """Return the open requests."""
        return list(json.loads(self.cli("approvals", "list", "--json")))

    def lines(self, name: str) -> list[str]:
        """Return the lines of a file in the folder: none if it does not exist yet."""
        path = self.dir / name
        return path.read_text().splitlines() if path.exists() else []

    def reviewed(self) -> list[dict[str, Any]]:
        """Return every request that the shop's reviewer was given."""
        return [json.loads(line) for line in self.lines("reviewed.jsonl")]

    def invoices(self) -> list[tuple[str, float]]:
        """Return the effects of the shop's send_invoice, as customer and amount."""
        with contextlib.closing(sqlite3.connect(self.dir / "shop.db")) as db:
            db.executescript((self.dir / "schema.sql").read_text())  # No SQL tool may have run yet.
            return db.execute("SELECT customer, amount FROM invoices ORDER BY rowid").fetchall()
