"""How a data file is named, and the options that override a guess about it."""

import functools
import os
import re
from collections.abc import Callable
from typing import Any

import click


def split_name(argument: str) -> tuple[str | None, str]:
    """Part `NAME=PATH`, unless the whole is the path of a file."""
    name, equals, path = argument.partition("=")
    if equals and name and path and os.sep not in name and not os.path.exists(argument):
        return name, os.path.expanduser(path)
    return None, argument


def _lines(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)):
        raise click.BadParameter("give a line such as 3, lines such as 3-4, or 0 for no header.")
    return [int(line) for line in found.groups() if line]


def _types(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("give COLUMN=TYPE, such as zip=text.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


# The reader checks the values, so that the command and Python give the same messages.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "encoding": ("--encoding", {"metavar": "NAME", "help": "A data file's encoding: cp1252, say."}),
    "separator": (
        "--separator",
        {"metavar": "MARK", "help": "A character, or comma, semicolon, tab, pipe or space."},
    ),
    "decimal": ("--decimal", {"metavar": "point|comma", "help": "The decimal mark."}),
    "date_order": ("--date-order", {"metavar": "dmy|mdy|ymd", "help": "How to read 01/02/03."}),
    "header": (
        "--header",
        {
            "metavar": "LINE[-LINE]",
            "callback": _lines,
            "help": "Where the columns' names are, from 1; 0 if there are none.",
        },
    ),
    "last_row": ("--last-row", {"metavar": "LINE", "type": int, "help": "The last line of data."}),
    "sheet": (
        "--sheet",
        {"metavar": "NAME", "help": "A sheet's name or number, or the key of a list in JSON."},
    ),
    "missing": (
        "--missing",
        {"metavar": "TEXT", "multiple": True, "help": "A spelling of no value. Repeatable."},
    ),
    "types": (
        "--type",
        {
            "metavar": "COLUMN=TYPE",
            "multiple": True,
            "callback": _types,
            "help": "Read a column as text, integer, decimal or date. Repeatable.",
        },
    ),
    "keep_totals": ("--keep-totals", {"is_flag": True, "help": "Keep rows of totals as data."}),
    "max_mb": (
        "--max-file-mb",
        {"metavar": "MB", "type": float, "help": "The largest file to read into memory [1024]."},
    ),
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets those given as `reading`, for `read_table`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **named: Any) -> Any:
        values = {name: named.pop(f"reading_{name}") for name in _OPTIONS}
        unset: tuple[Any, ...] = (None, (), {})
        given = {name: v for name, v in values.items() if v is not False and v not in unset}
        return command(*arguments, reading=given, **named)

    for name, (flag, settings) in reversed(_OPTIONS.items()):
        click.option(flag, f"reading_{name}", **settings)(gathered)
    return gathered
