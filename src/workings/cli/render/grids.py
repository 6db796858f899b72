"""A value for a reader at a terminal, with tables that fit its width."""

from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table

from workings.cli.render.terminal import out, print_result, safe, say
from workings.core.answers import Answer
from workings.formats import (
    Grid,
    as_grid,
    as_text,
    cell_text,
    displayed,
    grouped,
    grouped_columns,
    is_tabular,
    numeric_columns,
    reads_in_groups,
    row_texts,
)

_MOST_ROWS_SHOWN = 60
_GAP = 2
_LEAST_TEXT_WIDTH = 12


def empty_table() -> Table:
    """A table in the command's one style."""
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_value(answer: Answer) -> None:
    """Print an answer's value with its cents, tables and grouped digits. Not for a pipe."""

    def text(label: Any, value: Any) -> str:
        return grouped(as_text(value)) if reads_in_groups(label, [value]) else as_text(value)

    value = displayed(answer)
    if is_tabular(value):
        print_table(value)
    elif isinstance(value, dict) and value:
        for name, part in value.items():
            said = "" if is_tabular(part) else f" {text(name, part)}"
            print_result(f"{as_text(name)}:{said}", style="bold")
            if is_tabular(part):
                print_table(part)
    else:
        print_result(text(answer.question, value), style="bold")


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
    groups = [out.is_terminal and each for each in grouped_columns(grid, _MOST_ROWS_SHOWN)]
    rows = [
        [safe(grouped(cell) if groups[at] else cell) for at, cell in enumerate(row)]
        for row in row_texts(grid, _MOST_ROWS_SHOWN)
    ]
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
