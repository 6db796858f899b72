"""A value as a table that fits the terminal."""

from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table

from workings.cli.render.terminal import out, safe, say
from workings.formats import Grid, as_grid, cell_text, numeric_columns, row_texts

_MOST_ROWS_SHOWN = 60
_GAP = 2
_LEAST_TEXT_WIDTH = 12


def empty_table() -> Table:
    """A table in the command's one style."""
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_table(value: Any) -> None:
    """Print its first rows, with every column."""
    grid = as_grid(value)
    for number, table in enumerate(_fitted(grid)):
        if number:
            out.print()
        out.print(table)
    if not grid.rows:
        say("No rows.")
    elif len(grid.rows) > _MOST_ROWS_SHOWN:
        say(
            f"The first {_MOST_ROWS_SHOWN} of {len(grid.rows):,} rows. --out or --format gives all."
        )


def _fitted(grid: Grid) -> list[Table]:
    """The table, in as many blocks of columns as it takes not to break a number across lines."""
    rows = [list(map(safe, row)) for row in row_texts(grid, _MOST_ROWS_SHOWN)]
    names = [safe(cell_text(name)) for name in grid.header]
    numeric = numeric_columns(grid)

    def least_width(at: int) -> int:
        words = [word for row in (names, *rows) for word in row[at].plain.split()]
        whole = max((row[at].cell_len for row in rows), default=0)
        width = max(min(whole, _LEAST_TEXT_WIDTH), 1, *map(cell_len, words))
        return width if numeric[at] else min(width, out.width // 3)

    widths = [least_width(at) for at in range(len(names))]
    tables = []
    for block in _blocks(widths, labels=min([*numeric, True].index(True), 2)):
        table = empty_table()
        spare = out.width + _GAP - sum(widths[at] + _GAP for at in block)
        for at in block:
            full = max(row[at].cell_len for row in (names, *rows))
            width = min(widths[at] + max(min(full - widths[at], spare), 0), out.width)
            spare -= width - widths[at]
            justify: Any = "right" if numeric[at] else "left"
            table.add_column(names[at], justify=justify, overflow="fold", width=width)
        for row in rows:
            table.add_row(*(row[at] for at in block))
        tables.append(table)
    return tables


def _blocks(widths: list[int], *, labels: int) -> list[list[int]]:
    """Runs of columns that fit the terminal. The first few, which name the rows, begin each."""
    while labels and sum(widths[:labels]) + _GAP * labels + max(widths[labels:] or [0]) > out.width:
        labels -= 1
    blocks = [list(range(labels))]
    for at in range(labels, len(widths)):
        if blocks[-1] and sum(widths[n] + _GAP for n in blocks[-1]) + widths[at] > out.width:
            blocks.append(list(range(labels)))
        blocks[-1].append(at)
    return blocks
