"""Everything public, a line each. Run this file to add what is new to `pinned.txt`.

Nothing is ever removed from `pinned.txt`: programs are written against each of its lines.
"""

import asyncio
import contextlib
import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import click
import httpx2
import mcp

import workings
from workings.cli import cli
from workings.core.answers import Input
from workings.core.lineage import LineageStep
from workings.core.steps import Alternative, Execution, Note, Program, Reply
from workings.core.tools import ToolCall
from workings.evals import Problem, Result
from workings.evals.summary import Scores
from workings.sandbox import Session
from workings.solver.chat import Chat
from workings.tables import Assumption

PINNED = Path(__file__).with_name("pinned.txt")
MODULES = (
    *("workings", "workings.extend", "workings.testing", "workings.tools", "workings.training"),
    *(f"workings.integrations.{name}" for name in ("dask", "langchain", "smolagents")),
)
# Users get these from public calls, and never name them.
RETURNED = (
    Alternative,
    Assumption,
    Chat,
    Execution,
    Input,
    LineageStep,
    Note,
    Problem,
    Program,
    Reply,
    Result,
    Scores,
    Session,
    ToolCall,
)
SPECIAL_METHODS = ("__call__", "__bool__", "__enter__", "__aenter__")
UNDOCUMENTED = ("provenance",)  # a field that other members read for the user
# Of these classes only the members that the docs describe are public.
PARTLY_PUBLIC = {
    "Assumption": ("kind", "message", "options", "settled"),
    "BackendSuite": ("backend", "lacks"),
    "Evaluation": ("folder", "scores", "complete", "results", "regrade", "to_json"),
    "NativeBackend": (),
    "Problem": ("id", "question", "gold", "context", "choices", "topic"),
    "RemoteBackend": (),
    "Result": ("problem", "strategy", "attempt", "outcome", "reason", "answer"),
    "Scores": ("accuracy", "interval", "problems", "trials", "right"),
    "Table": (
        *("frame", "name", "summary", "notes", "warnings", "source", "sha256", "options"),
        "assumptions",
    ),
    "Work": ("task", "generate", "execute", "note"),
    "WorkingsTool": ("close",),
}


def pinned():
    return set(PINNED.read_text().splitlines())


def lost(lines):
    """What is pinned and gone. An argument that had to be given may have become optional."""
    return {line for line in pinned() - lines if f"{line} is optional" not in lines}


def current():
    return {*python_names(), *command_line(cli, "workings"), *routes(), *mcp_tools()}


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for kind in RETURNED:
        yield from members(f"<{kind.__name__}>", kind)


def described(path, thing):
    yield path
    if inspect.isclass(thing) and issubclass(thing, Exception):
        bases = (base.__name__ for base in thing.__mro__[1:-3])
        yield from (f"{path} is a {base}" for base in bases)
    elif inspect.isclass(thing):
        if is_made_by_users(path, thing):
            yield from arguments(path, thing.__init__)
        yield from members(path, thing)
    elif inspect.isfunction(thing):
        yield from arguments(path, thing)


def is_made_by_users(path, kind):
    if getattr(kind, "_is_protocol", False) or kind.__name__ in ("BackendSuite", "Work"):
        return False
    return "extend" in path or kind is workings.Run or not dataclasses.is_dataclass(kind)


def members(path, kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    ours = (base for base in kind.__mro__ if base.__module__.startswith("workings"))
    names = {*(field.name for field in fields), *(name for base in ours for name in vars(base))}
    for name in PARTLY_PUBLIC.get(kind.__name__, names):
        if name in SPECIAL_METHODS:
            yield f"{path}.{name}"
        elif not name.startswith("_") and name not in UNDOCUMENTED:
            member = getattr(kind, name, None)
            yield from described(f"{path}.{name}", member if inspect.isfunction(member) else None)


def arguments(path, function):
    """A line for each keyword, and for each place that an argument can be passed in."""
    every = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(every, 1):
        if parameter.kind is parameter.VAR_KEYWORD:
            for options in typing.get_args(parameter.annotation):
                yield from (f"{path}({name}=) is optional" for name in options.__annotations__)
        elif not parameter.name.startswith("_") and parameter.name not in UNDOCUMENTED:
            is_optional = parameter.default is not parameter.empty
            yield f"{path}({parameter.name}=){' is optional' * is_optional}"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{path}({parameter.name}=) is argument {place}"


def command_line(command, path):
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"{path} {flag}{'' if parameter.is_flag else ' VALUE'}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{path} {parameter.opts[0]} {choice}"
    for other in getattr(command, "others", ()):
        yield from command_line(other, f"{path} {other.name}")
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_line(command.get_command(context, name), f"{path} {name}")


def routes():
    with workings_server() as url:
        description = httpx2.get(f"{url}/openapi.json", trust_env=False, timeout=60).json()
    shapes = description["components"]["schemas"]
    for path, methods in description["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            yield name
            replies = [each for status, each in route["responses"].items() if status[0] == "2"]
            for verb, bodies in (("takes", [route.get("requestBody", {})]), ("gives", replies)):
                for content in (c for body in bodies for c in body.get("content", {}).values()):
                    yield from fields(f"{name} {verb}", content.get("schema", {}), shapes)


def fields(path, shape, shapes):
    shape = shapes[shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape
    for name in shape.get("properties", ()):
        is_optional = path.endswith("takes") and name not in shape.get("required", ())
        yield f"{path} {name}{' is optional' * is_optional}"


@contextlib.contextmanager
def workings_server():
    command = [sys.executable, "-m", "workings.cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield next(filter(None, addresses))[0]
        finally:
            server.terminate()
            server.communicate()


def mcp_tools():
    async def listed():
        command = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "workings.cli", "mcp"]
        )
        async with mcp.Client(command) as client:
            return (await client.list_tools()).tools

    for tool in asyncio.run(listed()):
        yield f"MCP {tool.name}"
        yield from fields(f"MCP {tool.name} takes", tool.input_schema, {})


if __name__ == "__main__":
    kept = pinned() if PINNED.exists() else set()
    PINNED.write_text("".join(f"{line}\n" for line in sorted(kept | current())))
