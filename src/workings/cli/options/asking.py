"""The flags that `ask` and `chat` share: the strategy, the data, and the form of the answer."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import click

from workings.cli.options.common import (
    FORMAT,
    Command,
    Flags,
    db_flag,
    either,
    file_flag,
    offering,
    paths,
    with_flags,
)
from workings.cli.options.reading import reading_options
from workings.cli.options.solving import solver_options
from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.settings import STRATEGIES

_CONTEXT_ENDINGS = (".md", ".txt", ".rst", ".py", ".pdf", ".docx")
_FLAGS: Flags = {
    **file_flag("A table, a document, a zip or any other file. Repeatable."),
    **db_flag("A SQLite, DuckDB or PostgreSQL database."),
    "--context": {
        "metavar": "TEXT_OR_PATH",
        "shell_complete": paths,
        "help": "What the model should know, such as a library's documentation.",
    },
    "--definitions": {
        "type": click.Path(),
        "help": "A TOML file of your own terms and approved answers.",
    },
    "--strategy": {
        "metavar": "NAME",
        "shell_complete": offering(*STRATEGIES),
        "help": f"{either(STRATEGIES)}. [default: by the question]",
    },
    "--tools tool_files": {
        "multiple": True,
        "type": click.Path(),
        "help": "A Python file whose functions programs may call. They run outside the sandbox.",
    },
    "--mcp mcp_servers": {
        "multiple": True,
        "metavar": "COMMAND",
        "help": "An MCP server whose tools programs may call.",
    },
    "--allow-host hosts": {
        "multiple": True,
        "metavar": "HOST[=TOKEN_VARIABLE]",
        "help": "Let programs fetch from this host, through the HTTP tool.",
    },
    "--explain": {"is_flag": True, "help": "Have the model put the value in a sentence."},
    **FORMAT,
    "--trace": {"is_flag": True, "help": "Show each line beside the values that it gave."},
    "--quiet -q": {"is_flag": True, "help": "Don't show the program and the steps."},
}


def asking_options(command: Command) -> Command:
    """Add the flags. The command gets `solving` and `reading` as dicts, and the rest by name."""
    return with_flags(_FLAGS)(solver_options(reading_options(command)))


def question_options(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn the flags about each question into arguments of `Solver.ask`."""
    options = {name: flags[name] for name in ("explain", "trace")}
    return options | {"context": _context_text(flags["context"])}


def watching(flags: dict[str, Any]) -> dict[str, Any]:
    """The arguments that show one question's steps as they happen, unless it is `--quiet`."""
    if flags["quiet"]:
        return {}
    from workings.cli.render.live import LiveView

    view = LiveView(trace=flags["trace"])
    return {"on_step": view.on_step, "on_text": view.on_text}


def _context_text(context: str | None) -> str | None:
    """The text of `--context`, which may name a file."""
    if _context_document(context):
        return None
    if context and _names_a_file(context):
        text = read_text(context, what="the context")
        if "\0" in text:
            raise UsageError(
                f"The context {context} is not text, PDF or Word. Pass it with --file."
            )
        return text
    return context


def _context_document(context: str | None) -> list[str]:
    """A PDF or Word file named by `--context`, which is taken as if it came with `--file`."""
    if not (context and _names_a_file(context)):
        return []
    is_pdf = False
    with contextlib.suppress(OSError):
        if os.path.isfile(context):
            with open(context, "rb") as file:
                is_pdf = file.read(5) == b"%PDF-"
    return [context] * (is_pdf or context.lower().endswith((".pdf", ".docx")))


def _names_a_file(context: str) -> bool:
    has_ending = " " not in context and context.lower().endswith(_CONTEXT_ENDINGS)
    return "\n" not in context and len(context) < 1000 and (has_ending or os.path.isfile(context))


@contextlib.contextmanager
def opened_data(flags: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Turn the flags about data and tools into the arguments of `Solver.ask`."""
    with contextlib.ExitStack() as stack:
        data: dict[str, Any] = {}
        if flags["definitions"] is not None:
            from workings.inputs import read_definitions

            data["definitions"] = read_definitions(flags["definitions"])
        files = [*flags["files"], *_context_document(flags["context"])]
        if files or flags["db"]:
            from workings.cli.options.data import data_arguments

            data |= data_arguments(files, flags["db"], flags["reading"])
        if flags["tool_files"] or flags["mcp_servers"] or flags["hosts"]:
            from workings.cli.options.tools import opened_tools

            tools = opened_tools(flags["tool_files"], flags["mcp_servers"], flags["hosts"])
            data["tools"] = stack.enter_context(tools)
        yield data
