"""A manifest with the same shell twice, confined and not, for root or for an ordinary user."""

import contextlib
import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

NOBODY = 65534


def has_landlock() -> bool:
    """Report whether this system can enforce a sandbox."""
    create_ruleset, ask_version = 444, 1
    if sys.platform != "linux":
        return False
    return bool(ctypes.CDLL(None).syscall(create_ruleset, 0, 0, ask_version) >= 6)


def require_landlock() -> None:
    """Skip the test on a system that cannot enforce a sandbox."""
    if not has_landlock():
        pytest.skip("a sandbox needs Landlock 6, which came with Linux 6.12")


def shell_tool(name: str, **keys: Any) -> dict[str, Any]:
    argv = ["sh", "-c", 'eval "$1"', "sh", "{{script}}"]
    params = {"script": {"type": "string"}}
    command = {"argv": argv, "dir": "work"}
    return {"name": name, "description": "A shell.", "params": params, "command": command} | keys


class Site(contextlib.ExitStack):
    """A folder that is also HOME. The tool `confined` may write `work` and read `docs` in it.

    Leaving it as a context stops the processes that `start` started.
    """

    def __init__(self, binary: Path, folder: Path, user: int | None = None) -> None:
        super().__init__()
        self.binary = binary
        self.dir = folder
        self.user = user
        self.manifest = folder / "tools.yaml"
        self.store = folder / ".mcp-tools/state.db"
        self.env = {"HOME": str(folder), "PATH": f"{binary.parent}:/usr/bin:/bin"}
        for name in ("work/inside.txt", "docs/guide.txt", "private/secret.txt"):
            (folder / name).parent.mkdir()
            (folder / name).write_text(f"the text of {name}\n")
        pay = {"name": "pay", "description": "Pay.", "confirm": True, "command": ["echo", "paid"]}
        self.keys: dict[str, Any] = {
            "approval": "inbox",
            "sandbox": {"read": ["docs"], "write": ["work"]},
            "tools": [shell_tool("confined"), shell_tool("unconfined", sandbox=False), pay],
        }
        self.configure()
        if user is not None:
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, user, user)

    def configure(self, **keys: Any) -> None:
        """Replace top-level keys of the manifest. None removes one."""
        self.keys = {key: value for key, value in (self.keys | keys).items() if value is not None}
        self.manifest.write_text(json.dumps(self.keys, indent=1))

    def start(self, *argv: str | Path, **options: Any) -> subprocess.Popen[str]:
        """Start a program as the site's user."""
        if self.user is not None:
            options |= {"user": self.user, "group": self.user, "extra_groups": []}
        streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(argv, cwd=self.dir, env=self.env, text=True, **streams | options)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def cli(self, *args: str, **options: Any) -> tuple[int, str]:
        """Run a command of the binary, and return its status and all its output."""
        process = self.start(self.binary, *args, **options)
        output, _ = process.communicate()
        return process.returncode, output

    def shell(self, tool: str, script: str, **options: Any) -> tuple[int, str]:
        arguments = json.dumps({"script": script})
        return self.cli("call", tool, arguments, "--log-level", "error", **options)

    def succeeds(self, tool: str, script: str, **options: Any) -> str:
        status, output = self.shell(tool, script, **options)
        assert status == 0, output
        return output

    def requests(self) -> list[dict[str, Any]]:
        """Return the open requests."""
        return list(json.loads(self.cli("approvals", "list", "--json", stderr=None)[1]))
