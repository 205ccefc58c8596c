"""A function or a toolkit's method, as the server is told of it and as it is called."""

from __future__ import annotations

import contextlib
import copy
import inspect
import json
import os
import typing
from collections.abc import Callable, Iterable
from typing import Any

from camel.toolkits import FunctionTool
from pydantic import BaseModel, TypeAdapter, ValidationError

from ._errors import ToolError, ToolUsageError
from ._rpc import JSONObject

# Where CAMEL's toolkits keep the folder that they work in.
_FOLDER_ATTRIBUTES = ("working_directory", "working_dir")


def guarded_functions(tools: Any) -> list[Guarded]:
    """Return the functions of a tool, a toolkit, or a list of any of those."""
    if isinstance(tools, FunctionTool):
        return [Guarded(tools)]
    if isinstance(tools, type):
        raise ToolUsageError(f"{tools.__name__} is a class; pass {tools.__name__}() to guard")
    if hasattr(tools, "get_tools"):
        return guarded_functions(tools.get_tools())
    if callable(tools) and hasattr(tools, "__name__"):
        return [Guarded(FunctionTool(tools))]
    if isinstance(tools, Iterable) and not isinstance(tools, str | bytes | dict):
        return [function for tool in tools for function in guarded_functions(tool)]
    raise ToolUsageError(
        f"guard takes named functions, FunctionTools and toolkits, not {type(tools).__name__}"
    )


class Guarded:
    """One of the program's own tools."""

    def __init__(self, tool: FunctionTool) -> None:
        self._schema: JSONObject = tool.openai_tool_schema["function"]
        self.name: str = self._schema["name"]
        self.toolkit: Any = getattr(tool.func, "__self__", None)
        self._func = tool.func
        # FunctionTool's own call hides a ToolError, so it is used only where it does more.
        is_plain = type(tool) is FunctionTool and not tool.synthesize_output
        self._callable: Callable[..., Any] = tool.func if is_plain else tool
        self._parameters = inspect.signature(tool.func).parameters
        self._types = _parameter_types(tool.func)
        self._models = {
            name: TypeAdapter(annotation)
            for name, annotation in self._types.items()
            if name in self._parameters and _has_model(annotation)
        }

    def in_toolkit(self, toolkit: Any) -> Guarded:
        """Return the same method of a clone of its toolkit."""
        method = getattr(toolkit, self._func.__name__, None)
        if toolkit is self.toolkit or method is None:
            return self
        moved = copy.copy(self)
        moved.toolkit, moved._func, moved._callable = toolkit, method, method
        return moved

    def declaration(self) -> JSONObject:
        """Return the function as the server's hello has it."""
        return {
            "name": self.name,
            "description": self._schema.get("description") or self.name,
            "input_schema": self._input_schema(),
            "destination": self._destination(),
        }

    def call(self, arguments: JSONObject, in_loop: bool) -> Any:
        """Call the function. Its result may have to be awaited."""
        try:
            models = {
                name: adapter.validate_python(arguments[name])
                for name, adapter in self._models.items()
                if arguments.get(name) is not None
            }
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolError(f"{self.name} did not run. " + "; ".join(problems)) from error
        # CAMEL's MCP tools have a second form for a caller in a loop.
        target = getattr(self._callable, "async_call", None) if in_loop else None
        return (target or self._callable)(**arguments | models)

    def _destination(self) -> str:
        """Say where calls land, so that an approval for one folder is not spent in another."""
        owner = self._func if self.toolkit is None else type(self.toolkit)
        place = f"{owner.__module__}.{getattr(owner, '__qualname__', self.name)}"
        if self.toolkit is not None:
            place += f".{self._func.__name__}"
        folder = folder_of(self.toolkit)
        return f"{place} in {folder}" if folder else place

    def _input_schema(self) -> JSONObject:
        """Undo CAMEL's strict rewrite, which makes every default a required null."""
        schema: JSONObject = copy.deepcopy(self._schema.get("parameters") or {"type": "object"})
        for name, node in schema.get("properties", {}).items():
            parameter = self._parameters.get(name)
            if parameter and parameter.default is not parameter.empty and isinstance(node, dict):
                schema["required"] = [
                    other for other in schema.get("required", []) if other != name
                ]
                _restore_default(node, parameter.default, self._types.get(name, Any))
        for model in schema.get("$defs", {}).values():
            for node in model.get("properties", {}).values():
                _tell_default(node)
        return schema


def folder_of(toolkit: Any) -> str | None:
    """Return the folder that a toolkit works in, if it says."""
    for attribute in _FOLDER_ATTRIBUTES:
        folder = getattr(toolkit, attribute, None)
        if isinstance(folder, str | os.PathLike):
            return str(os.path.abspath(folder))
    return None


def _restore_default(node: JSONObject, default: Any, annotation: Any) -> None:
    if node.get("type") == ["null"]:  # That is what CAMEL makes of a value of any type.
        del node["type"]
    # Where None is the default, the server reads a null that the schema lacks as left out.
    if default is None or type(None) not in typing.get_args(annotation):
        if isinstance(node.get("type"), list):
            node["type"] = [name for name in node["type"] if name != "null"]
        if "anyOf" in node:
            node["anyOf"] = [choice for choice in node["anyOf"] if choice != {"type": "null"}]
    # The server fills a default in, so only one that JSON keeps as it is may be declared.
    # None is not, since MCPToolkit's functions claim it for every optional.
    with contextlib.suppress(TypeError, ValueError):
        is_kept = repr(json.loads(json.dumps(default, allow_nan=False))) == repr(default)
        if is_kept and default is not None:
            node["default"] = default


def _tell_default(field: Any) -> None:
    """Leave a model's defaults to pydantic, or `exclude_unset` would find every field set."""
    if isinstance(field, dict) and (default := field.pop("default", None)) is not None:
        told = f"Default: {json.dumps(default, ensure_ascii=False)}."
        field["description"] = f"{field.get('description', '')} {told}".strip()


def _parameter_types(func: Callable[..., Any]) -> dict[str, Any]:
    try:
        return typing.get_type_hints(func)
    except (NameError, TypeError):  # A name that exists only for a type checker, or no function.
        return {name: p.annotation for name, p in inspect.signature(func).parameters.items()}


def _has_model(annotation: Any) -> bool:
    if arguments := typing.get_args(annotation):
        return any(map(_has_model, arguments))
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
