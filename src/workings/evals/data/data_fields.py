"""The fields of a user's problem that name data, and those that only look as if they did."""

import contextlib
import difflib
import json
import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from workings.core.errors import UsageError
from workings.evals.data.attached import DATA_FIELDS, Attached, DataFolder

_DATA_WORD = re.compile(
    r"((input|data|source)_?)?"
    r"(file|table|csv|xlsx|excel|sheet|spreadsheet|workbook|db|database|sqlite|attachment"
    r"|document|pdf|image|dataframe|df|data|path)s?(_?(name|path|file|id|url|dir)s?)?"
)
_DATA_FILE = re.compile(
    r"[^\n]{1,200}\.(csv|tsv|xlsx?|xlsm|ods|parquet|feather|sqlite3?|db|duckdb|pdf|docx)(\.gz)?"
    r"|(postgres(ql)?|sqlite|duckdb)://\S+",
    re.IGNORECASE,
)
_REMARKS = ("metadata", "meta", "source", "source_file")  # where a problem came from


def attached_data(cells: Mapping[str, Any], folder: DataFolder) -> tuple[Attached, ...]:
    """Find the files that a row names. Its blank cells have been left out."""
    given = ((field, _decoded(cells[field])) for field in DATA_FIELDS if field in cells)
    return tuple(each for field, paths in given for each in folder.attach(field, paths))


def refuse_stray_data(cells: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse a field that seems meant as data, as the model would be asked without it."""
    for name, cell in cells.items():
        if name == "table" and _names_a_file(cell):
            raise UsageError("its 'table' is text for the model to read. Put a path under 'tables'")
        if name in known or name in _REMARKS or name.startswith("_"):
            continue
        misspelt = difflib.get_close_matches(name, DATA_FIELDS, 1, 0.8) and name[0] in "tfd"
        if misspelt or _DATA_WORD.fullmatch(name) or _names_a_file(_decoded(cell)):
            raise UsageError(
                f"its field '{name[:80]}' looks like data, but would not reach the model. Put "
                f"paths under 'tables', 'files' or 'db', or call it '_{name[:80]}' to ignore it"
            )


def _names_a_file(cell: Any) -> bool:
    items = (
        cell.values() if isinstance(cell, Mapping) else cell if isinstance(cell, list) else [cell]
    )
    return any(
        isinstance(item, os.PathLike)
        or (isinstance(item, str) and _DATA_FILE.fullmatch(item.strip()))
        for item in items
    )


def _decoded(cell: Any) -> Any:
    """A cell of a CSV file holds several paths as JSON, or with | between them."""
    if not isinstance(cell, str):
        return cell
    if cell.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell.split("|")
