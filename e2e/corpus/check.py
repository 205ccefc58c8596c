"""Judge what a model is shown of each tool in a folder of {"tools": [...]} files.

From e2e/:  python -m corpus.check FOLDER --binary ../mcp-tools [--strict-checker PROGRAM]

Both paths are judged: `mcp-tools export`, and the `tools` JSON that stock CAMEL sends after it
lists `mcp-tools serve`. With --provider, they are what that provider's model class sends with the
bridge's tools, and with MCPToolkit's. The exit status is 1 if there is any finding.
"""

import argparse
import contextlib
import itertools
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError  # type: ignore[import-untyped]

from harness.model import Model, script
from harness.stock import stock_agent
from mcp_tools_camel import Server, camel_tools

from .instances import Schema, instances
from .providers import as_chat, refusals
from .spelling import contains, spell

CALLS_PER_TOOL = 8

# Returns the arguments that the named tool received, or None if the call was refused.
Echo = Callable[[str, Schema], Any]


@dataclass
class Tool:
    name: str  # unique, as the corpus's own names are not
    source: str
    schema: Schema
    calls: list[Schema]


@dataclass
class Verdict:
    """What one path did to the tools."""

    strict: int = 0
    lost: list[str] = field(default_factory=list)
    narrowed: list[str] = field(default_factory=list)
    invalid: list[str] = field(default_factory=list)
    # Narrowed, but `mcp-tools check` says so.
    warned: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[str]:
        kinds = {"lost": self.lost, "narrowed": self.narrowed, "invalid": self.invalid}
        return [f"{kind}: {line}" for kind, lines in kinds.items() for line in lines]


def load(folder: Path) -> list[Tool]:
    tools: list[Tool] = []
    for path in sorted(folder.glob("*.json")):
        for tool in json.loads(path.read_text(encoding="utf-8"))["tools"]:
            schema, source = tool["inputSchema"], f"{path.stem}/{tool['name']}"
            calls = instances(schema, CALLS_PER_TOOL)
            tools.append(Tool(f"tool_{len(tools)}", source, schema, calls))
    return tools


def judge(tools: list[Tool], sent: list[Schema], echo: Echo, warned: set[str]) -> Verdict:
    """Judge the `tools` JSON of a request. A tool in warned may be narrowed."""
    verdict = Verdict()
    functions = {entry["function"]["name"]: entry["function"] for entry in sent}
    for tool in tools:
        function = functions.get(tool.name)
        if function is None:
            verdict.lost.append(tool.source)
            continue
        verdict.strict += bool(function.get("strict"))
        try:
            Draft202012Validator.check_schema(function["parameters"])
        except SchemaError as error:
            verdict.invalid.append(f"{tool.source}: {error.message}")
            continue
        if harm := narrowing(tool, function["parameters"], echo):
            lines = verdict.warned if tool.name in warned else verdict.narrowed
            lines.append(f"{tool.source}: {harm}")
    return verdict


def narrowing(tool: Tool, shown: Schema, echo: Echo) -> str | None:
    """Describe a valid call that a model cannot make, or that reaches the tool changed."""
    for call in tool.calls:
        written = spell(shown, tool.schema, call)
        if written is None:
            return f"cannot say {json.dumps(call)}"
        direct = echo(tool.name, call)
        received = direct if written == call else echo(tool.name, written)
        if received != direct or not contains(received, call):
            return f"{json.dumps(call)} arrives as {json.dumps(received)}"
    return None


@contextlib.contextmanager
def echo_server(argv: list[str], env: dict[str, str]) -> Iterator[Echo]:
    """Call the tools, each of which prints its arguments, over stdio."""
    pipe, ids = subprocess.PIPE, itertools.count()
    with subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, encoding="utf-8") as server:

        def send(**message: Any) -> Any:
            assert server.stdin
            assert server.stdout
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        def echo(name: str, arguments: Schema) -> Any:
            params = {"name": name, "arguments": arguments}
            result = send(id=next(ids), method="tools/call", params=params)
            return None if result.get("isError") else json.loads(result["content"][0]["text"])

        client = {"name": "corpus", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        send(id=next(ids), method="initialize", params=hello)
        send(method="notifications/initialized")
        yield echo


def sent_by_camel(argv: list[str], env: dict[str, str], provider: str) -> list[Schema]:
    server = {"command": argv[0], "args": argv[1:], "env": env}
    with contextlib.closing(Model()) as model, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # CAMEL warns of every parameter without a description.
        with stock_agent(model, server, provider=provider) as ask:
            ask(script())
        return list(model.requests[-1].get("tools") or [])


def sent_by_bridge(binary: Path, manifest: Path, provider: Any) -> list[Schema]:
    server = Server.stdio(manifest, binary=binary, store=manifest.with_suffix(".db"))
    with server, contextlib.closing(Model()) as model:
        model.agent(camel_tools(server, provider=provider), provider=provider).step(script())
        return model.tools


def outside_findings(checker: Path, sent: list[Schema]) -> list[str]:
    """Run a program that reads tools on stdin, prints a line a finding and then exits non-zero."""
    argv = [str(checker), "--pedantic"]
    done = subprocess.run(argv, input=json.dumps(sent), capture_output=True, text=True)
    return (done.stdout.splitlines() or [done.stderr]) if done.returncode else []


def write_manifest(path: Path, tools: list[Tool], provider: str) -> None:
    """Write one tool a line, so that an error's line says which tool it is about."""
    entries = (
        {"name": t.name, "description": t.source, "input_schema": t.schema, "command": ["cat"]}
        for t in tools
    )
    lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    schemas = "camel" if provider == "openai" else provider
    path.write_text(f'{{"schemas": "{schemas}", "tools": [{lines}]}}', encoding="utf-8")


def check(
    tools: list[Tool], binary: Path, checker: Path | None = None, provider: str = "openai"
) -> dict[str, Verdict]:
    """Put all the tools in one manifest, and judge both paths."""
    with tempfile.TemporaryDirectory() as home:
        manifest = Path(home, "tools.json")
        env = {"HOME": home, "PATH": "/usr/bin:/bin"}

        def command(name: str) -> list[str]:
            return [str(binary), name, "-f", str(manifest), "--log-level", "error"]

        def run(name: str) -> subprocess.CompletedProcess[str]:
            done = subprocess.run(command(name), env=env, capture_output=True, encoding="utf-8")
            if done.returncode:
                raise SystemExit(f"mcp-tools {name} failed:\n{done.stderr}")
            return done

        write_manifest(manifest, tools, provider)
        first = subprocess.run(command("check"), env=env, capture_output=True, encoding="utf-8")
        refused = {int(line) for line in re.findall(r"tools\.json:(\d+):", first.stderr)}
        if first.returncode:  # A schema that does not load is lost, and the rest are judged.
            print(first.stderr, file=sys.stderr)
            loading = [t for n, t in enumerate(tools, 1) if n not in refused]
            write_manifest(manifest, loading, provider)
        report = run("check")
        lines = (report.stdout + report.stderr).splitlines()
        warned = {n for line in lines if "CAMEL" in line for n in re.findall(r"tool_\d+", line)}
        paths: dict[str, tuple[list[Schema], set[str]]] = {}
        if provider == "openai":
            paths["export"] = (json.loads(run("export").stdout), set())
        else:
            paths["bridge"] = (sent_by_bridge(binary, manifest, provider), set())
        paths["CAMEL"] = (sent_by_camel(command("serve"), env, provider), warned)
        with echo_server(command("serve"), env) as echo:
            verdicts = {
                name: judge(tools, list(map(as_chat, sent)), echo, ok)
                for name, (sent, ok) in paths.items()
            }
    if provider != "openai":
        for name, (sent, _) in paths.items():
            # MCPToolkit adds this keyword to every object.
            tolerated = {"additionalProperties"} if name == "CAMEL" else set()
            for entry in sent:
                tool = as_chat(entry)["function"]["description"]
                found = set(refusals(provider, entry, tolerated))
                verdicts[name].invalid += [f"{tool}: {why}" for why in found]
    if checker:
        for name, (sent, _) in paths.items():
            verdicts[name].invalid += outside_findings(checker, sent)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, required=True, help="the mcp-tools to judge")
    parser.add_argument(
        "--strict-checker", type=Path, help="run with --pedantic and each path's tools on stdin"
    )
    parser.add_argument("--provider", choices=["openai", "anthropic", "gemini"], default="openai")
    args = parser.parse_args()
    tools = load(args.folder)
    if not tools:
        parser.error(f"{args.folder} has no tools in *.json files")
    checker = args.strict_checker and args.strict_checker.resolve()
    verdicts = check(tools, args.binary.resolve(), checker, args.provider)

    findings = [f"unjudged: {t.source}: no valid call was found" for t in tools if not t.calls]
    findings += [f"{name}: {line}" for name, v in verdicts.items() for line in v.findings]
    for line in findings:
        print(line)
    print(f"{len(tools)} tools, {sum(len(tool.calls) for tool in tools)} distinct calls")
    for name, v in verdicts.items():
        print(
            f"{name}: {v.strict} strict, {len(v.lost)} lost, {len(v.invalid)} invalid, "
            f"{len(v.narrowed)} narrowed, {len(v.warned)} narrowed with a warning"
        )
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
