"""Code that gives a program its tables and files exactly as it had them, without Workings.

A plain way of reading a table's file is tried here, and used only if it gives the very same frame.
Otherwise the script carries the cells.
"""

import contextlib
import logging
import os
import warnings
from collections.abc import Iterator
from typing import Any

from workings.inputs import InputTable, Sources
from workings.records.export.helpers.reading import _column, _read_table, _rows
from workings.records.export.source import CantExportError, comment, identifier, literal
from workings.sandbox import Snapshot

log = logging.getLogger("workings")

MAX_CARRIED_CELLS = 2_000_000
_NUMBERS = ("1,234.5", "1.234,5", "12.5%", "12,5%")
_DAYS = [
    mark.join(order)
    for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"))
    for mark in "/.-"
]
_DAYS += [day.replace("%Y", "%y") for day in _DAYS] + ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y"]
_DATES = ("ISO8601", *(day + hour for hour in ("", " %H:%M", " %H:%M:%S") for day in _DAYS))
_MOST_ROWS_ABOVE = 60
_UNREADABLE = (ValueError, TypeError, ArithmeticError, LookupError, OSError)


def inputs_source(sources: Sources) -> str:
    """The statements that load each table, and fill the working folder."""
    pieces = []
    for held in (each for each in sources.tables if each.frame is not None):
        about, expression = _table_source(held, sources)
        pieces.append(f"{about}\n{identifier(held.input.name)} = {expression}")
    hashes = {each.name: each.sha256 for each in sources.inputs}
    for part in (*sources.tables, sources.database):
        hashes |= dict.fromkeys(part.files, part.input.sha256) if part else {}
    lines = []
    for name, file in sources.working_files.items():
        found = repr(file) if isinstance(file, bytes) else _found_at(file, hashes[name], sources)
        lines.append(f"    {name!r}: {found},\n")
    return "\n\n".join([*pieces, *[f"_work_on_copies({{\n{''.join(lines)}}})"] * bool(lines)])


def _table_source(held: InputTable, sources: Sources) -> tuple[str, str]:
    """Return a comment on how the table is got, and an expression for it."""
    name, path = held.input.name, getattr(held.table, "source", None)
    if path and os.path.isfile(path):
        with warnings.catch_warnings(action="ignore"):
            found = _reading(held, _found_at(path, held.input.sha256, sources), path)
        if found:
            return comment(f"{name} is read from {held.input.source}."), found
    if held.frame.size > MAX_CARRIED_CELLS:
        raise CantExportError(
            f"only Workings can read {held.input.source or name} as it was read, and it has over "
            f"{MAX_CARRIED_CELLS:,} cells, too many to write out"
        )
    log.warning(f"The export holds the cells of {name}, as plain Python could not read them alike.")
    about = f"{name} is written out as Workings read it, so {held.input.source or 'no file'} is "
    return comment(f"{about}{'not ' * bool(held.input.source)}opened."), literal(held.frame)


def _found_at(path: str | os.PathLike[str], sha256: str, sources: Sources) -> str:
    """An expression for the path of an input."""
    path = os.path.abspath(path.original if isinstance(path, Snapshot) else path)
    alike = {each.sha256 for each in sources.inputs if each.source == os.path.basename(path)}
    return f"_find({path!r}, {sha256!r}{', shares_its_name=True' * (len(alike) > 1)})"


def _reading(held: InputTable, place: str, path: str) -> str | None:
    if path.lower().endswith((".parquet", ".pq")):
        return _parquet(held.frame, place, path)
    for source in _ways_to_open(held.table.options):
        with contextlib.suppress(Exception):  # a reader's own errors are of many kinds
            if found := _layout(held.frame, path, source):
                columns, options = found
                listed = "".join(f"        {name!r}: {how!r},\n" for name, how in columns.items())
                named = ", ".join(f"{name}={value!r}" for name, value in options.items())
                return f"_read_table(\n    {place},\n    {{\n{listed}    }},\n    {named},\n)"
    return None


def _parquet(frame: Any, place: str, path: str) -> str | None:
    import duckdb

    types = {str(name): str(dtype) for name, dtype in frame.dtypes.items()}
    with contextlib.suppress(duckdb.Error, *_UNREADABLE), duckdb.connect() as connection:
        if _is_same(connection.read_parquet(path).df().astype(types), frame):
            return f"_duckdb_module.read_parquet({place}).df().astype({types!r})"
    return None


def _ways_to_open(options: dict[str, Any]) -> Iterator[dict[str, str]]:
    known = {**options["carried"], **options["detected"], **options["given"]}
    if separator := known.get("separator"):
        encoding = known.get("encoding") or "utf-8"
        for each in ("utf-8-sig",) if encoding == "utf-8" else (encoding, encoding[:6]):
            yield {"encoding": each, "separator": separator}
    elif sheet := options["carried"].get("sheet"):
        yield {"sheet": sheet}


def _layout(
    frame: Any, path: str, source: dict[str, str]
) -> tuple[dict[str, tuple[str, str]], dict[str, Any]] | None:
    """Find where the rows start and end, and a form for each column."""
    rows = _rows(path, **source)
    filled = [number for number, row in enumerate(rows) if any(row)]
    for first in range(min(len(filled) - len(frame), _MOST_ROWS_ABOVE) + 1):
        numbers = filled[first : first + len(frame)]
        if not _forms(frame.head(3), [rows[n] for n in numbers[:3]]):
            continue
        if columns := _forms(frame, [rows[n] for n in numbers]):
            below = len(rows) - numbers[-1] - 1 if numbers[-1] != filled[-1] else 0
            options: dict[str, Any] = {"above": numbers[0], "below": below, **source}
            if _is_same(_read_table(path, columns, **options), frame):
                return columns, options
    return None


def _forms(frame: Any, rows: list[list[str]]) -> dict[str, tuple[str, str]] | None:
    columns = {}
    for number, (name, wanted) in enumerate(frame.items()):
        cells, dtype = [row[number] if number < len(row) else "" for row in rows], str(wanted.dtype)
        forms = ("text",) if dtype == "str" else _DATES if "datetime" in dtype else _NUMBERS
        form = next((each for each in forms if _gives(cells, each, wanted)), None)
        if form is None:
            return None
        columns[name] = form, dtype
    return columns


def _gives(cells: list[str], form: str, wanted: Any) -> bool:
    try:
        return bool(_column(cells, form, str(wanted.dtype)).equals(wanted))
    except _UNREADABLE:
        return False


def _is_same(frame: Any, wanted: Any) -> bool:
    """Equal cells may still differ in type or in trailing zeros, where they are objects."""
    return bool(frame.equals(wanted)) and all(
        list(map(repr, frame[name].dropna())) == list(map(repr, cells.dropna()))
        for name, cells in wanted.items()
        if cells.dtype == object
    )
