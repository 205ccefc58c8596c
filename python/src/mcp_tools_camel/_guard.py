"""Puts a program's own tools behind a server."""

from __future__ import annotations

import asyncio
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._errors import IntegrationError, ToolUsageError
from ._parent import Parent
from ._ports import Approval, choose_port
from ._rpc import JSONObject
from ._server import Server, serve_flags
from ._tools import Provider, camel_tools, check_camel

if TYPE_CHECKING:
    from camel.toolkits import FunctionTool


class GuardedTools(list["FunctionTool"]):
    """The list that `guard` returns. Its `with` block, or `close`, stops its server.

    `camel_tools(tools.server, agent=…)` gives the same tools with other options.
    """

    def __init__(self, tools: Iterable[FunctionTool], server: Server) -> None:
        super().__init__(tools)
        self.server = server

    def close(self) -> None:
        """Close the server."""
        self.server.close()

    def __enter__(self) -> GuardedTools:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    async def __aenter__(self) -> GuardedTools:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        # The loop goes on meanwhile, so that async functions that have started can end.
        await asyncio.to_thread(self.close)


def guard(
    tools: Any,
    *,
    confirm: Iterable[str] | Mapping[str, bool | str] = (),
    approval: Approval | None = None,
    manifest: str | os.PathLike[str] | None = None,
    read_only: Iterable[str] = (),
    tool_timeout: float = 60,
    binary: str | os.PathLike[str] | None = None,
    store: str | os.PathLike[str] | None = None,
    target: str | None = None,
    caller: str | None = None,
    run_id: str | None = None,
    timeout: float | None = None,
    strict: bool = True,
    provider: Provider = "openai",
    agent: str | None = None,
    media: bool = False,
) -> GuardedTools:
    """Return functions, FunctionTools and toolkits as tools whose every call a server decides.

    confirm has globs of the tools that need approval, or maps each glob to True or a condition.
    approval is "terminal", "inbox", or a function from a request to True, False or a decision.
    manifest adds its rules and its tools. read_only has globs of the functions that change nothing,
    and tool_timeout is the seconds that a function may take. The other options are those of
    `Server.stdio` and `camel_tools`.
    """
    check_camel()
    from ._guarded import guarded_functions  # It imports CAMEL.

    functions = guarded_functions(tools)
    names = Counter(function.name for function in functions)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ToolUsageError(f"two tools are named {repeated[0]!r}; rename one of them")
    if not 0 < tool_timeout < 1e9:
        raise ToolUsageError("tool_timeout is a number of seconds above zero")
    port_settings, port = choose_port(approval)
    settings = port_settings | {
        "name": _program_name(),
        "confirm": _rules(confirm),
        "read_only": _globs(read_only),
        "timeout_seconds": tool_timeout,
    }
    flags = serve_flags(manifest or "", store, target, caller, run_id)
    # A port in this process tells of each request itself.
    flags += ["--log-format=text", "--log-level=" + ("warn" if port else "info")]
    server = Server._start(binary, flags, Parent(settings, functions, port), timeout)
    try:
        exported = camel_tools(server, strict=strict, provider=provider, agent=agent, media=media)
        by_name = {tool.get_function_name(): tool for tool in exported}
        if missing := [name for name in names if name not in by_name]:
            raise IntegrationError(
                f"the server cannot use the schema of {missing[0]}; its log says why"
            )
        own = [by_name.pop(name) for name in names]
        return GuardedTools([*own, *by_name.values()], server)
    except BaseException:
        server.close()
        raise


def _program_name() -> str:
    """Name the program as its next run will, which can then find this one's requests."""
    return os.path.abspath(getattr(sys.modules["__main__"], "__file__", None) or ".")


def _globs(given: Iterable[str]) -> list[str]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    globs: list[Any] = list(given) if is_list else [given]
    if all(isinstance(glob, str) for glob in globs):
        return globs
    raise ToolUsageError('confirm and read_only take names or globs of tools, as in ["write_*"]')


def _rules(confirm: Iterable[str] | Mapping[str, bool | str]) -> list[JSONObject]:
    rules = []
    for glob in _globs(confirm):
        when = confirm[glob] if isinstance(confirm, Mapping) else True
        if when is not True and not isinstance(when, str):
            raise ToolUsageError(
                f'confirm[{glob!r}] must be True, or a condition such as "args.amount > 100"'
            )
        rules.append({"tools": glob, "when": "true" if when is True else when})
    return rules
