"""Builds the mcp-tools program into the wheel, which installs it beside the environment's Python.

GOOS and GOARCH choose another platform than this one.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so one build serves every C library.
_PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}

_OTHER_WAYS = (
    "Or install a wheel from `make dist`, which has the program. "
    "Or set MCP_TOOLS_WITHOUT_BINARY=1, to use a server over HTTP or a program on your PATH."
)


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the program to a wheel. An editable install has none, since that would go stale."""

    _folder: str | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or os.environ.get("MCP_TOOLS_WITHOUT_BINARY"):
            return
        module = Path(self.root).parent
        if not (module / "cmd/mcp-tools").is_dir():
            raise SystemExit(f"Build this package in a whole clone of mcp-tools. {_OTHER_WAYS}")
        if not shutil.which("go"):
            raise SystemExit(
                "Building mcp-tools needs Go 1.26 or later, and `go` is not on the PATH. "
                f"Install it from go.dev. {_OTHER_WAYS}"
            )
        system, processor = subprocess.check_output(
            ["go", "env", "GOOS", "GOARCH"], text=True
        ).split()
        self._folder = tempfile.mkdtemp()
        program = Path(self._folder, "mcp-tools.exe" if system == "windows" else "mcp-tools")
        _build(module, program)
        build_data["shared_scripts"][str(program)] = program.name
        build_data["pure_python"] = False
        if tag := _PLATFORM_TAGS.get(f"{system}/{processor}"):
            build_data["tag"] = f"py3-none-{tag}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._folder:
            shutil.rmtree(self._folder)


def _build(module: Path, program: Path) -> None:
    flags = ["-trimpath", "-buildvcs=false", f"-ldflags=-s -w -X main.version={_version(module)}"]
    built = subprocess.run(
        ["go", "build", *flags, "-o", program, "./cmd/mcp-tools"],
        cwd=module,
        env=os.environ | {"CGO_ENABLED": "0"},
    )
    if built.returncode:
        raise SystemExit(f"Go could not build mcp-tools, and has said why above. {_OTHER_WAYS}")


def _version(module: Path) -> str:
    describe = ["git", "describe", "--tags", "--always", "--dirty"]
    try:
        return subprocess.check_output(describe, cwd=module, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
