"""How a data file is named, and the options that override a guess about it."""

import functools
import os
import re
import shutil
import sys
from collections.abc import Sequence
from typing import Any

import click

from workings.cli.options.common import Command, Flags, offering, with_flags
from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.files import PrivateFolder

STANDARD_INPUT = "/dev/stdin"


def split_name(argument: str) -> tuple[str | None, str]:
    """Part `NAME=PATH`, unless the whole is the path of a file."""
    name, equals, path = argument.partition("=")
    if equals and name and path and os.sep not in name and not os.path.exists(argument):
        return name, or_standard_input(os.path.expanduser(path))
    return None, or_standard_input(argument)


def or_standard_input(path: str) -> str:
    """The path, or that of standard input for `-`."""
    if path != "-":
        return path
    return str(_copy_of_standard_input().path / "stdin") if os.name == "nt" else STANDARD_INPUT


@functools.cache
def _copy_of_standard_input() -> PrivateFolder:
    """Windows has no path for it."""
    folder = PrivateFolder("input")
    with (folder.path / "stdin").open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
    return folder


def given_inputs(files: Sequence[str], db: str | None, inputs: Sequence[Input]) -> dict[str, str]:
    """Match each `--file` with the record's input: by name, or because there is only one."""
    from workings.records.replay import inputs_replaced_by

    given = {} if db is None else {"db": db}
    for name, path in map(split_name, files):
        for each in [name] if name else [e.name for e in inputs_replaced_by(path, inputs)]:
            if each in given:
                raise UsageError(f"Two files are given for {each}. Name each: --file NAME=PATH.")
            given[each] = path
    return given


def _lines(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)):
        raise click.BadParameter("give a line such as 3, lines such as 3-4, or 0 for no header.")
    return [int(line) for line in found.groups() if line]


def _rows(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    from workings.inputs import line_numbers

    return line_numbers(text)


def _types(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("give COLUMN=TYPE, such as zip=text.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


# The reader checks the values, so that the command and Python give the same messages.
_FLAGS: Flags = {
    "--encoding encoding": {"metavar": "NAME", "help": "A data file's encoding: cp1252, say."},
    "--separator separator": {
        "metavar": "MARK",
        "shell_complete": offering("comma", "semicolon", "tab", "pipe", "space"),
        "help": "A character, or comma, semicolon, tab, pipe or space.",
    },
    "--decimal decimal": {
        "metavar": "point|comma",
        "shell_complete": offering("point", "comma"),
        "help": "The decimal mark.",
    },
    "--date-order date_order": {
        "metavar": "dmy|mdy|ymd",
        "shell_complete": offering("dmy", "mdy", "ymd"),
        "help": "How to read 01/02/03.",
    },
    "--header header": {
        "metavar": "LINE[-LINE]",
        "callback": _lines,
        "help": "Where the columns' names are, from 1; 0 if there are none.",
    },
    "--last-row last_row": {"metavar": "LINE", "type": int, "help": "The last line of data."},
    "--sheet sheet": {
        "metavar": "NAME",
        "help": "A sheet's name or number, the key of a list in JSON, or a file in a zip.",
    },
    "--block block": {"metavar": "N", "type": int, "help": "Which table of a sheet, from 1."},
    "--keep-rows keep_rows": {
        "metavar": "LINES",
        "callback": _rows,
        "help": "Lines that are data, such as 5,9-11.",
    },
    "--skip-rows skip_rows": {"metavar": "LINES", "callback": _rows, "help": "Lines that are not."},
    "--missing missing": {
        "metavar": "TEXT",
        "multiple": True,
        "help": "A spelling of no value. Repeatable.",
    },
    "--type types": {
        "metavar": "COLUMN=TYPE",
        "multiple": True,
        "callback": _types,
        "help": "Read a column as text, integer, decimal or date. Repeatable.",
    },
    "--keep-totals keep_totals": {"is_flag": True, "help": "Keep rows of totals as data."},
    "--max-file-mb max_file_mb": {
        "metavar": "MB",
        "type": float,
        "help": "The largest file to read into memory. [default: 1024]",
    },
}


def reading_options(command: Command) -> Command:
    """Add the flags, and hand those given to the command as one dict, for `read_table`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> Any:
        values = {name: arguments.pop(name) for _, name in map(str.split, _FLAGS)}
        unset: tuple[Any, ...] = (None, (), {})
        given = {name: v for name, v in values.items() if v is not False and v not in unset}
        return command(reading=given, **arguments)

    return with_flags(_FLAGS)(gathered)
