"""Flags that several commands have, and what the shell offers for their values."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import click
from click.shell_completion import CompletionItem

Command = Callable[..., Any]
Flags = Mapping[str, Mapping[str, Any]]

# Named again here so that `--help` imports none of them. A test compares each with its source.
BACKENDS = (
    *("native", "gvisor", "container", "monty", "sql", "seatbelt", "remote"),
    *("jupyter", "lambda", "e2b", "piston", "microvm"),
)
FORMATS = ("text", "json", "yaml", "xml", "csv", "markdown")
LANGUAGES = ("python", "sql", "javascript", "bash", "c", "cpp", "go", "rust")
LEVELS = ("interpreter", "seatbelt", "landlock", "namespaces", "gvisor", "microvm")


def with_flags(*tables: Flags) -> Callable[[Command], Command]:
    """Add flags in the order given. A key is a flag's spellings, then any name for its argument."""

    def add(command: Command) -> Command:
        for names, details in reversed([flag for table in tables for flag in table.items()]):
            command = click.option(*names.split(), **details)(command)
        return command

    return add


def offering(*names: str) -> Callable[..., list[str]]:
    """Completion with these names. Unlike a `Choice`, it leaves the checking to the library."""
    return lambda _context, _parameter, typed: [name for name in names if name.startswith(typed)]


def paths(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """Completion with files, for a value that need not be a path."""
    return [CompletionItem(typed, type="file")]


def either(names: tuple[str, ...]) -> str:
    """The names as a sentence lists them."""
    return f"{', '.join(names[:-1])} or {names[-1]}"


def file_flag(says: str) -> Flags:
    """`--file`, which the command gets as `files`."""
    details = {"multiple": True, "metavar": "[NAME=]PATH", "shell_complete": paths}
    return {"--file files": {**details, "help": says}}


def db_flag(says: str) -> Flags:
    """`--db`."""
    return {"--db": {"metavar": "PATH_OR_URL", "shell_complete": paths, "help": says}}


def _time(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        return (datetime.now() if text == "now" else datetime.fromisoformat(text)).astimezone()
    except (ValueError, OverflowError):
        raise click.BadParameter("give a time such as 2026-01-31, or the word now.") from None


BACKEND: Flags = {
    "--backend": {
        "metavar": "NAME",
        "shell_complete": offering("auto", *BACKENDS),
        "help": f"The sandbox: {either(BACKENDS)}. [default: auto]",
    }
}
SANDBOX: Flags = {
    **BACKEND,
    "--timeout": {
        "type": float,
        "metavar": "SECONDS",
        "help": "The time limit for one program. [default: 10]",
    },
    "--memory-mb": {
        "type": int,
        "metavar": "MB",
        "help": "The memory limit for one program. [default: 2048]",
    },
    "--python": {
        "type": click.Path(),
        "help": "An interpreter or virtual environment whose packages programs use.",
    },
}
NOW: Flags = {
    "--now": {
        "metavar": "TIME",
        "callback": _time,
        "help": "The time that the program sees: 2026-01-31, 2026-01-31T09:00 or now.",
    }
}
FORMAT: Flags = {
    "--format form": {
        "type": click.Choice(FORMATS),
        "metavar": "NAME",
        "help": f"Print the value as {either(FORMATS)}.",
    }
}
OUTPUTS: Flags = {
    "--out -o": {
        "type": click.Path(),
        "help": "Write the value to a .csv, .xlsx, .json, .yaml, .xml, .md or .txt file.",
    },
    "--save": {"type": click.Path(), "help": "Write a record, for show, replay and export."},
    "--json as_json": {"is_flag": True, "help": "Print the answer and its evidence as JSON."},
}

# For the commands that work on a set of problems.
data_option = click.option(
    "--data", type=click.Path(), help="A local copy of the data set: file or folder."
)
limit_option = click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Use N problems, drawn by --seed."
)
tolerance_option = click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="The relative difference that still counts as right. [default: the grader's rules]",
)
rate_option = click.option(
    "--requests-per-minute",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="Call the model no faster than this.",
)
