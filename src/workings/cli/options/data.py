"""From `--file` and `--db` to the arguments of `Solver.ask`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.cli.options.reading import STANDARD_INPUT, split_name
from workings.cli.render.terminal import say
from workings.core.errors import UsageError
from workings.inputs import file_engine, free_file_name, named_apart, open_in_place


def data_arguments(
    files: Sequence[str], db: str | None, reading: Mapping[str, Any]
) -> dict[str, Any]:
    """Read the tables among the files, saying how, and leave the other files as they are."""
    data: dict[str, Any] = {"tables": {}, "files": {}, "db": db}
    named = [split_name(argument) for argument in files]
    names = [name for name, _ in named if name]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"Two files are named {twice}. Give each a name of its own.")
    # Names that the user chose come first, so that they are never the ones to give way.
    for name, path in sorted(named, key=lambda each: not each[0]):
        if os.path.isdir(path):
            raise UsageError(f"{path} is a folder. Pass each file in it with its own --file.")
        if _is_table(path, reading):
            options = {**reading, **({"name": name} if name else {})}
            _add_tables(data["tables"], path, _read(path, options, is_alone=len(named) == 1))
        elif not (name or data["db"]) and _is_database(path):
            data["db"] = path
        else:
            _add_file(data["files"], name, path)
    columns = {column for table in data["tables"].values() for column in _columns(table)}
    for column in reading.get("types", {}).keys() - columns:
        raise UsageError(f"--type names the column '{column}', which no table has. Check its name.")
    return {kind: given for kind, given in data.items() if given}


def _is_table(path: str, reading: Mapping[str, Any]) -> bool:
    from workings.tables import is_table_file

    is_pipe = path == STANDARD_INPUT or (os.path.exists(path) and not os.path.isfile(path))
    is_told = "separator" in reading and Path(path).suffix.lower() in ("", ".txt", ".dat")
    return is_table_file(path) or is_pipe or is_told


def _is_database(path: str) -> bool:
    try:
        return file_engine(Path(path)) is not None
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def _read(path: str, options: dict[str, Any], *, is_alone: bool) -> list[Any]:
    """Read a file's tables. Among several files, a `--type` may be meant for another."""
    from workings.tables import TooLargeError, UnknownColumnError, read_tables

    try:
        try:
            return read_tables(path, **options)
        except TooLargeError as refusal:
            return [open_in_place(path, refusal, options)]
    except UsageError as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, UnknownColumnError):
            cause = cause.__cause__
        if is_alone or not isinstance(cause, UnknownColumnError):
            raise
        types = {name: kind for name, kind in options["types"].items() if name != cause.column}
    return _read(path, options | {"types": types}, is_alone=False)


def _columns(table: Any) -> list[str]:
    return list(table.frame if hasattr(table, "frame") else table.sample)


def _add_tables(tables: dict[str, Any], path: str, found: list[Any]) -> None:
    for table in named_apart(found, taken=tables):
        tables[table.name] = table
        say(f"{os.path.basename(path)} as `{table.name}`: {table.summary}", style="dim")
        for warning in table.warnings:
            say(f"Warning: {warning}", style="yellow")


def _add_file(files: dict[str, str], name: str | None, path: str) -> None:
    own = free_file_name(name or os.path.basename(path), taken=files)
    files[own] = path
    say(f"{os.path.basename(path)} as the file {own}, read-only", style="dim")
