"""`workings table`: show how a data file is read."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from rich.cells import cell_len
from rich.table import Table as Grid
from rich.text import Text

from workings.cli.options.common import paths
from workings.cli.options.reading import or_standard_input, reading_options
from workings.cli.render.grids import empty_table
from workings.cli.render.terminal import out, print_json, safe, say
from workings.core.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

    from workings.tables import ColumnProfile, LargeTable, Profile, Table

_CELL_WIDTH = 28
_MOST_TABLES = 10  # shown in full
_MAX_COLUMNS_LISTED = 60


@click.command()
@click.argument("file", shell_complete=paths)
@click.option(
    "--rows", type=click.IntRange(0), default=8, metavar="N", help="Rows to show. [default: 8]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@reading_options
def command(file: str, rows: int, as_json: bool, reading: dict[str, Any]) -> None:
    """Show how a data file is read: its columns, its first and last rows, and each guess.

    FILE is CSV, TSV, Excel, Parquet, JSON, JSON Lines or a zip of those, or - for standard input.
    Each table in it is shown. No model is used.

    \b
    Examples:
      workings table sales.csv
      workings table sales.csv --date-order dmy --type zip=text
      workings table budget.xlsx --sheet 2026 --header 3-4
    """
    from workings.tables import Table, profile

    main, tables = _read(or_standard_input(file), reading)
    if as_json:
        is_loaded = isinstance(main, Table)
        frame = main.frame if is_loaded else main.sample
        found = _as_json(main, frame.head(rows), profile(frame) if is_loaded else main.profile)
        source = {"source": file, "sha256": main.sha256 if is_loaded else None}
        print_json(source | found | {"tables": {each.name: each.summary for each in tables}})
        return
    for table in tables[:_MOST_TABLES]:
        if table is not tables[0]:
            out.print()
        _show(table, rows)
    for table in tables[_MOST_TABLES:]:
        out.print(Text.assemble(safe(table.name, "bold"), ": ", safe(table.summary)))


def _read(path: str, reading: dict[str, Any]) -> tuple[Any, Sequence[Any]]:
    """The table that `read_table` picks, and every table as `--file` names it."""
    from workings.inputs import tables_in
    from workings.tables import is_archive, read_table

    can_pick = os.path.isfile(path) and not is_archive(path)
    try:
        tables = tables_in(path, reading, is_alone=True, in_place=True)
    except UsageError as error:
        if not can_pick:
            raise
        tables = (read_table(path, **reading),)  # the fault may be in another sheet
        say(f"Warning: {error}", style="yellow")
    return read_table(path, **reading) if tables[1:] and can_pick else tables[0], tables


def _show(table: "Table | LargeTable", rows: int) -> None:
    from workings.tables import Table, profile

    frame = table.frame if isinstance(table, Table) else table.sample
    about = profile(frame) if isinstance(table, Table) else table.profile
    out.print(Text.assemble(safe(table.name, "bold"), ": ", safe(table.summary)))
    out.print()
    out.print(_columns(about))
    if rows and len(frame):
        out.print()
        out.print(_rows(frame, about, rows))
    if table.notes:
        out.print()
        out.print(_notes(table))


def _as_json(table: "Table | LargeTable", head: "pd.DataFrame", about: "Profile") -> dict[str, Any]:
    first = head.astype(object).itertuples(index=False)
    return {
        "name": table.name,
        "summary": table.summary,
        "notes": table.notes,
        "warnings": table.warnings,
        "assumptions": [
            {"kind": each.kind, "message": each.message, "options": each.options}
            for each in getattr(table, "assumptions", ())
        ],
        "options": table.options,
        "rows": None if about.sampled else about.rows,
        "columns": about.to_json()["columns"],
        "first_rows": [[_json_cell(value) for value in row] for row in first],
    }


def _json_cell(value: Any) -> Any:
    from workings.tables import cell_text

    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return cell_text(value) or None


def _columns(about: "Profile") -> Grid:
    grid = empty_table()
    shown = about.columns[:_MAX_COLUMNS_LISTED]
    name_width = min(max((cell_len(c.name) for c in shown), default=0), out.width // 2 - 4)
    grid.add_column("Column", style="bold", max_width=max(name_width, 6), overflow="fold")
    grid.add_column("Type", style="cyan", no_wrap=True)
    grid.add_column("Missing", justify="right", no_wrap=True)
    grid.add_column(
        "Values" + " in a sample" * about.sampled,
        no_wrap=True,
        max_width=max(out.width - max(name_width, 6) - 24, 8),
    )
    for column in shown:
        missing = f"{column.missing:,}" if column.missing else ""
        grid.add_row(_one_line(column.name), column.kind, missing, _one_line(_values(column)))
    if more := len(about.columns) - len(shown):
        grid.add_row(Text(f"{more:,} more", "dim"))
    return grid


def _values(column: "ColumnProfile") -> str:
    if column.low is not None:
        ends = dict.fromkeys((column.low, column.high or column.low))
        return " to ".join(_padded(end, column.places) for end in ends)
    if column.categories and len(column.categories) <= 12:
        return " · ".join(column.categories)
    if column.kind == "text":
        return f"{column.distinct:,} different" if column.distinct else "many different"
    return ""


def _rows(frame: "pd.DataFrame", about: "Profile", rows: int) -> Grid:
    """The first and last rows, in as many columns as fit. The last show where the data ends."""
    last = rows // 3 if len(frame) > rows else 0
    places = [*range(min(rows - last, len(frame))), *range(len(frame) - last, len(frame))]
    grid, room, columns = empty_table(), out.width, list[list[Text]]()
    for at, column in enumerate(about.columns):
        cells = [_cell(value, column) for value in frame.iloc[places, at]]
        words = (cell_len(word) for word in column.name.split())
        width = max(min(cell_len(column.name), 12), *words, *(cell.cell_len for cell in cells))
        is_number = column.kind in ("integer", "decimal")
        width = width if is_number else min(width, _CELL_WIDTH)
        if columns and width > room:
            grid.caption = f"and {len(about.columns) - at:,} more columns"
            grid.caption_justify = "right"
            break
        room -= width + 2
        grid.add_column(
            _one_line(column.name), justify="right" if is_number else "left", width=width
        )
        for cell in cells:
            cell.truncate(width, overflow="ellipsis")
        columns.append(cells)
    for at, row in enumerate(zip(*columns, strict=True)):
        if last and at == rows - last:
            grid.add_row(*["…"] * len(row), style="dim")
        grid.add_row(*row)
    return grid


def _cell(value: Any, column: "ColumnProfile") -> Text:
    from workings.tables import cell_text

    text = cell_text(value)
    if text and column.places and isinstance(value, float) and abs(value) < 1e13:
        text = f"{value:.{column.places}f}" if "e" in text else _padded(text, column.places)
    return _one_line(text[:200])


def _padded(text: str, places: int | None) -> str:
    whole, _, fraction = text.partition(".")
    is_plain = f"{whole}{fraction}".lstrip("-").isdigit()
    return f"{whole}.{fraction:0<{places}}" if places and is_plain else text


def _one_line(text: str) -> Text:
    return safe(text.replace("\n", "\\n").replace("\t", "\\t"))


def _notes(table: "Table | LargeTable") -> Grid:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for note in table.notes:
        warns = note in table.warnings
        grid.add_row("!" if warns else "-", safe(note), style="yellow" if warns else "")
    return grid
