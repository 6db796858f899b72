"""A table or an answer as the bytes of a file that a spreadsheet opens."""

from collections.abc import Mapping
from typing import Any

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.formats.display import displayed
from workings.formats.documents import as_csv
from workings.formats.grid import Grid, as_grid, holds_tables, is_tabular
from workings.formats.text import as_text
from workings.formats.workbooks import as_workbook

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
}


def table_file(value: Any, form: str, units: Mapping[str, str] | None = None) -> bytes:
    """Any value as `csv` or `xlsx`, or as `tsv` to paste into a spreadsheet's cells."""
    if form == "xlsx":
        return as_workbook(value, units)
    if form not in ("csv", "tsv"):
        raise UsageError(f"A table can't be written as {form!r}. Choose csv, tsv or xlsx.")
    text = as_csv(value, separator="," if form == "csv" else "\t")
    mark = "\ufeff" if form == "csv" and not text.isascii() else ""  # Excel needs it for UTF-8
    return f"{mark}{text}\n".encode(errors="backslashreplace")


def answer_file(answer: Answer, form: str, table: int | None = None) -> bytes:
    """An answer's value as a reader sees it; or only one of its tables, counted from 0."""
    if answer.status != "answered":
        raise UsageError("There is no answer to download.")
    if table is None:
        return table_file(displayed(answer), form, units_of(answer))
    tables = answer_tables(answer)
    if not 0 <= table < len(tables):
        raise UsageError(f"The answer has no table {table}.")
    name, grid = tables[table]
    return table_file({name: grid} if form == "xlsx" else grid, form, units_of(answer))


def answer_tables(answer: Answer) -> list[tuple[str, Grid]]:
    """The tables that an answer is shown with. One that is the whole value has no name."""
    value: Any = displayed(answer) if answer.status == "answered" else None
    parts = value if holds_tables(value) else {"": value}
    return [(as_text(name), as_grid(part)) for name, part in parts.items() if is_tabular(part)]


def units_of(*answers: Answer) -> dict[str, str]:
    """The unit of each input column that has one. A name with two units is left out."""
    pairs = {
        (str(column), str(unit))
        for answer in answers
        for given in answer.inputs
        for column, unit in dict(given.details.get("units") or {}).items()
    }
    columns = [column for column, _ in pairs]
    return {column: unit for column, unit in pairs if columns.count(column) == 1}
