"""Reading tables and finding files, each with the record of what it was."""

import dataclasses
import hashlib
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.values import is_series
from workings.sandbox import check_files

if TYPE_CHECKING:
    from workings.tables import LargeTable, Profile, Table

VERSION = 1  # of `Input.details`
log = logging.getLogger("workings")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class InputTable:
    """A table that is ready for programs.

    Attributes:
        frame: All its rows, or None if it is too large for memory and is queried in place.
        files: What must be in the working folder for that.
    """

    input: Input
    table: "Table | LargeTable"
    profile: "Profile"
    frame: Any
    files: Mapping[str, Path]


def open_table(name: str, given: Any, like: Input | None, reading: Mapping[str, Any]) -> InputTable:
    """Read a path or adopt a DataFrame, as `like` was if that is given."""
    from workings.tables import LargeTable, Table, profile

    if not isinstance(given, Table | LargeTable):
        given = _read(given, like, reading)
        log.info("%s: %s", name, given.summary)
        for warning in given.warnings:
            log.warning("%s: %s", name, warning)
    table = dataclasses.replace(given, name=name)
    details: dict[str, Any] = {"version": VERSION, "options": table.options}
    if isinstance(table, Table):
        about, frame, files = profile(table.frame), table.frame, {}
        source, sha256 = os.path.basename(table.source or ""), table.sha256
    else:
        about, frame, files = table.profile, None, {f"{name}.data": table.path}
        source, sha256 = table.path.name, table.sha256()
        details |= {"file": f"{name}.data", "view": table.view(f"{name}.data")}
    details["profile"] = about.to_json()
    record = Input(
        name=name, kind="table", source=source, sha256=sha256, notes=table.notes, details=details
    )
    return InputTable(input=record, table=table, profile=about, frame=frame, files=files)


def open_files(files: Mapping[str, Any]) -> tuple[dict[str, Path | bytes], list[Input]]:
    """Check that each file can be read, and take its hash."""
    found = check_files(files)
    inputs = [
        Input(
            name=name,
            kind="file",
            source="" if isinstance(content, bytes) else os.path.basename(files[name]),
            sha256=sha256_of(content),
            details={"version": VERSION, "bytes": size_of(content)},
        )
        for name, content in found.items()
    ]
    return found, inputs


def sha256_of(content: Path | bytes) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def size_of(content: Path | bytes) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def start_of(content: Path | bytes, size: int) -> bytes:
    if isinstance(content, bytes):
        return content[:size]
    with content.open("rb") as file:
        return file.read(size)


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
        return read_table(given.to_frame() if is_series(given) else given, **options)
    except TooLargeError as refusal:
        if not is_path:
            raise
        return open_in_place(given, refusal, options)
