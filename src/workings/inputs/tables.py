"""Reading a table for programs, with the record of what it was."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workings.core.answers import Input, InputDetails
from workings.core.errors import UsageError
from workings.core.values import is_series
from workings.inputs.contents import VERSION
from workings.inputs.successors import is_successor, read_successor

if TYPE_CHECKING:
    from workings.tables import LargeTable, Profile, Table

_ANY_SIZE_MB = 2**30  # for a file that has been in memory once
log = logging.getLogger("workings")


@dataclass(slots=True, kw_only=True, eq=False)
class InputTable:
    """A table that is ready for programs.

    Attributes:
        frame: All its rows, or None if it is too large for memory and is queried in place.
        files: What must be in the working folder for that.
        is_as_read: Whether `frame` is known to be what its file gives. A caller may change theirs.
    """

    input: Input
    table: "Table | LargeTable"
    profile: "Profile"
    frame: Any
    files: Mapping[str, Path]
    is_as_read: bool = False


def open_table(name: str, given: Any, like: Input | None, reading: Mapping[str, Any]) -> InputTable:
    """Read a path or adopt a DataFrame, as `like` was if that is given."""
    from workings.tables import LargeTable, Table, profile

    is_ours = not isinstance(given, Table | LargeTable)
    if is_ours:
        given = _read(given, like, reading)
        log.info("%s: %s", name, given.summary)
        for warning in given.warnings:
            log.warning("%s: %s", name, warning)
    table = dataclasses.replace(given, name=name)
    details: InputDetails = {"version": VERSION, "options": table.options}
    if isinstance(table, Table):
        about, frame, files = profile(table.frame), table.frame, {}
        source, sha256 = os.path.basename(table.source or ""), table.sha256
        if table.units:
            details["units"] = dict(table.units)
    else:
        about, frame, files = table.profile, None, {f"{name}.data": table.path}
        source, sha256 = table.path.name, table.sha256()
        details |= {"file": f"{name}.data", "view": table.view(f"{name}.data")}
    details["profile"] = about.to_json()
    record = Input(
        name=name, kind="table", source=source, sha256=sha256, notes=table.notes, details=details
    )
    return InputTable(
        input=record, table=table, profile=about, frame=frame, files=files, is_as_read=is_ours
    )


def reread(held: InputTable, options: Mapping[str, Any]) -> InputTable:
    """The same table of the same file, read with some other options.

    Raises:
        UsageError: It has no file that is still as it was, or can't be read that way.
    """
    from workings.tables import Table, read_table

    old, name = held.table, held.input.name
    if not (isinstance(old, Table) and old.source and Path(old.source).expanduser().is_file()):
        raise UsageError(f"The table {name} has no file that can be read again.")

    def read(given: Mapping[str, Any]) -> Table:
        is_complete = any(given == each.options for each in old.assumptions)
        like = {} if is_complete else {"like": old.options}
        again: Any = {"max_file_mb": _ANY_SIZE_MB, **given, **like}
        table = read_table(str(old.source), **again)
        if table.sha256 != old.sha256:
            raise UsageError(f"{held.input.source} has changed since it was read.")
        return table

    # Another reading would lose a caller's own changes, and that would pass for its effect.
    if not held.is_as_read:
        if not read({}).frame.equals(old.frame):
            raise UsageError(f"The table {name} was changed after it was read.")
        held.is_as_read = True
    return open_table(name, read(options), None, {})


def open_in_place(path: Any, refusal: UsageError, options: Mapping[str, Any]) -> "LargeTable":
    """Prepare a file that was too large to read for SQL. If SQL can't either, say both."""
    from workings.tables import open_large

    for_a_sample = {name: value for name, value in options.items() if name != "max_file_mb"}
    try:
        return open_large(path, **for_a_sample)
    except UsageError as error:
        raise UsageError(f"{refusal}\n{error}") from error


def _read(given: Any, like: Input | None, reading: Mapping[str, Any]) -> "Table | LargeTable":
    from workings.tables import TooLargeError, open_large, read_table

    options = {**reading, **({"like": like.details.get("options")} if like else {})}
    is_path = isinstance(given, str | os.PathLike)
    if is_path and like and "view" in like.details:  # its programs expect to query it
        return open_large(given, **options)
    try:
        if is_path and like and is_successor(given, like):
            return read_successor(given, like, reading)
        return read_table(given.to_frame() if is_series(given) else given, **options)
    except TooLargeError as refusal:
        if not is_path:
            raise
        return open_in_place(given, refusal, options)
    except UsageError:
        # An earlier version's reading that can't be repeated. A replay says how today's differs.
        earlier = options.pop("like", None)
        if not (is_path and isinstance(earlier, dict) and earlier.get("version") == 1):
            raise
        with contextlib.suppress(UsageError):
            table = read_table(given, **options, like=earlier | {"sha256": None, "carried": {}})
            if like and table.sha256 == like.sha256:
                return table
        raise
