"""The binary under test, and the other programs that a test may need."""

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The environment as it is before a test moves HOME, where Go keeps its caches.
GO_ENV = os.environ | {"CGO_ENABLED": "0"}


def require(*candidates: str) -> str:
    """Return the first of these programs that exists. With none, skip the test, or fail in CI."""
    for candidate in candidates:
        if path := shutil.which(candidate):
            return path
    missing(f"{candidates[0]} is not installed")


def missing(reason: str) -> NoReturn:
    """Skip the test for the reason given, or fail it in CI."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI skips nothing")
    pytest.skip(reason)


def build_binary(folder: Path) -> Path:
    """Return $MCP_TOOLS_BIN, or else the binary built into folder by the first worker to ask."""
    if given := os.environ.get("MCP_TOOLS_BIN"):
        return Path(given).resolve(strict=True)
    binary = folder / "mcp-tools"
    with (folder / "build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            subprocess.run(["go", "build", "-o", binary, "./cmd/mcp-tools"], cwd=ROOT, check=True)
    return binary


def build_release(commit: str, folder: Path) -> Path:
    """Return the binary of an earlier release, built into folder from the clone's history."""
    archive = subprocess.run([require("git"), "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode != 0:
        missing(f"the history lacks the release {commit}: use a full clone")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    subprocess.run(["go", "build", "-o", "mcp-tools", "./cmd/mcp-tools"], cwd=folder, check=True)
    return folder / "mcp-tools"


def filesystem_server() -> list[str]:
    """Return the command of the filesystem server in package.json, installing it if need be."""
    node = require("node")
    script = ROOT / "e2e/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
    if not script.exists():
        subprocess.run([require("npm"), "ci", "--ignore-scripts"], cwd=ROOT / "e2e", check=True)
    return [node, str(script)]


@contextlib.contextmanager
def postgres() -> Iterator[str]:
    """Run a private PostgreSQL on loopback, and yield the URL of its first database."""
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    command = [require("pg_ctl", *debian), "--silent", "--pgdata=data"]
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *command]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)

        def pg_ctl(*args: str) -> None:
            subprocess.run([*command, *args], cwd=folder, check=True)

        pg_ctl("initdb", "-o", "--auth=trust --username=postgres --no-sync -E UTF8 --locale=C")
        pg_ctl("start", "--log=log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgres://postgres@127.0.0.1:{port}/postgres?sslmode=disable"
        finally:
            pg_ctl("stop", "--mode=immediate")
