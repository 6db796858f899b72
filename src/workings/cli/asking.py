"""The flags that `ask` and `chat` share: the strategy, the data, and the form of the answer."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import click

from workings.cli.reading import reading_options
from workings.cli.solving import Command, solver_options
from workings.core.files import read_text

FORMAT_NAMES = ("text", "json", "yaml", "xml", "csv", "markdown")


def asking_options(command: Command) -> Command:
    """Add the flags. The command gets `solving` and `reading` as dicts, and the rest by name."""
    option = click.option
    for add in reversed(
        (
            option(
                "--file",
                "files",
                multiple=True,
                metavar="[NAME=]PATH",
                help="A table, or any other file, for the program. Repeat it for more.",
            ),
            option("--db", metavar="PATH_OR_URL", help="A SQLite, DuckDB or PostgreSQL database."),
            option(
                "--context",
                metavar="TEXT_OR_PATH",
                help="What the model should know, such as a library's documentation.",
            ),
            option(
                "--strategy",
                metavar="NAME",
                help="pal, calculator, interleave, chain, agent, auto, cot or direct.",
            ),
            option(
                "--tools",
                "tool_files",
                multiple=True,
                type=click.Path(),
                help="A Python file whose functions programs may call. They run on this machine.",
            ),
            option(
                "--mcp",
                "mcp_servers",
                multiple=True,
                metavar="COMMAND",
                help="An MCP server whose tools programs may call.",
            ),
            option(
                "--allow-host",
                "hosts",
                multiple=True,
                metavar="HOST[=TOKEN_VARIABLE]",
                help="Let programs fetch from this host, through the HTTP tool.",
            ),
            option("--explain", is_flag=True, help="Have the model put the value in a sentence."),
            option(
                "--format", "form", type=click.Choice(FORMAT_NAMES), help="How to write the value."
            ),
            option("--trace", is_flag=True, help="Show each line beside the values that it gave."),
            option("--quiet", "-q", is_flag=True, help="Don't show the program and the steps."),
            solver_options,
            reading_options,
        )
    ):
        command = add(command)
    return command


def context_text(context: str | None) -> str | None:
    """The text of `--context`, which may name a file."""
    if context and "\n" not in context and len(context) < 1000:
        looks_like_file = " " not in context and context.endswith((".md", ".txt", ".rst", ".py"))
        if looks_like_file or os.path.isfile(context):
            return read_text(context, what="the context")
    return context


@contextlib.contextmanager
def opened_data(flags: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Turn the flags about data and tools into the arguments of `Solver.ask`."""
    with contextlib.ExitStack() as stack:
        data: dict[str, Any] = {}
        if flags["files"] or flags["db"]:
            from workings.cli.data import data_arguments

            data |= data_arguments(flags["files"], flags["db"], flags["reading"])
        if flags["tool_files"] or flags["mcp_servers"] or flags["hosts"]:
            from workings.cli.tools import opened_tools

            tools = opened_tools(flags["tool_files"], flags["mcp_servers"], flags["hosts"])
            data["tools"] = stack.enter_context(tools)
        yield data
