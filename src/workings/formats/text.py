"""A value as text for a person."""

import datetime
import functools
import textwrap
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.text import printable
from workings.core.tools import ToolCall
from workings.core.values import is_frame, is_series, plain, to_digits
from workings.formats.floats import float_text
from workings.formats.grid import Grid, as_grid, holds_tables, is_tabular

_MOST_PADDED_PLACES = 6


def as_text(value: Any, *, all_digits: bool = False) -> str:
    """Write a value whole: every digit of an exact number, and a float without its noise.

    A reader gets 15 digits of a float. A file that a program will read needs `all_digits`.
    """
    if is_frame(value) or is_series(value) or isinstance(value, Grid):
        return _aligned(value)
    value = plain(value)
    return value if isinstance(value, str) else _written(value, all_digits)


def laid_out(value: Any) -> str:
    """The same for a reader: each table in a mapping is set out under its name."""
    if not holds_tables(value):
        return as_text(value)
    return "\n".join(
        f"{as_text(name)}:\n{textwrap.indent(_aligned(part), '  ')}"
        if is_tabular(part)
        else f"{as_text(name)}: {as_text(part)}"
        for name, part in value.items()
    )


def named_grids(value: Any) -> list[tuple[str, Grid]]:
    """Of an answer such as a total and two tables: the total with no name, then each table."""
    if not holds_tables(value):
        return [("", as_grid(value))]
    rest = {key: part for key, part in value.items() if not is_tabular(part)}
    tables = [(as_text(key), as_grid(part)) for key, part in value.items() if key not in rest]
    return [("", as_grid(rest)), *tables] if rest else tables


def cell_text(value: Any, *, all_digits: bool = False) -> str:
    """Write one cell of a table, in which a missing value is blank."""
    return "" if value is None else as_text(value, all_digits=all_digits)


def column_texts(cells: list[Any]) -> list[str]:
    """Write a column for a reader, with the same decimal places throughout: 7.50 under 1.25."""
    texts = [cell_text(cell) for cell in cells]
    figures = {
        number: text.partition(".")
        for number, (cell, text) in enumerate(zip(cells, texts, strict=True))
        if isinstance(cell, float | Decimal) and text.lstrip("-").replace(".", "").isdigit()
    }
    places = max((len(decimals) for _, _, decimals in figures.values()), default=0)
    if 0 < places <= _MOST_PADDED_PLACES:
        for number, (whole, _, decimals) in figures.items():
            texts[number] = f"{whole}.{decimals.ljust(places, '0')}"
    return texts


def row_texts(grid: Grid, most_rows: int | None = None) -> list[tuple[str, ...]]:
    """The first rows of a table, as `column_texts` writes their cells."""
    shown = Grid(grid.header, grid.rows[:most_rows])
    return list(zip(*map(column_texts, shown.columns()), strict=True))


def numeric_columns(grid: Grid) -> list[bool]:
    """Which columns hold a number, and so are aligned on the right."""
    return [any(map(is_number, cells)) for cells in grid.columns()]


def brief(value: Any, limit: int = 100) -> str:
    """A value on one line, with text in quotes."""
    text = " ".join(as_text([value])[1:-1][: 10 * limit].split())
    return text if len(text) <= limit else f"{text[:limit]}…"


def call_text(call: ToolCall) -> str:
    """A tool call as the program wrote it."""
    named = (f"{name}={brief(value)}" for name, value in call.kwargs.items())
    return f"{call.name}({', '.join((*map(brief, call.args), *named))})"


def inert(text: str) -> str:
    """Keep data in a prompt on its line, and from closing the data tag or a code fence."""
    text = printable(" ".join(text.splitlines()))
    return text.replace("</", "\\u003c/").replace("<|", "\\u003c|").replace("```", "\\u0060``")


def is_number(value: Any) -> bool:
    """Whether a plain value is a real number, and not a truth value."""
    return isinstance(value, int | float | Decimal | Fraction) and not isinstance(value, bool)


def _written(value: Any, all_digits: bool = False) -> str:
    write = functools.partial(_written, all_digits=all_digits)
    match value:
        case bool() | None | str() | bytes():
            return repr(value)
        case int():
            return to_digits(value)
        case float():
            return float_text(value, all_digits=all_digits)
        case Decimal():
            return f"{value:f}" if value.is_finite() and abs(value.adjusted()) < 100 else str(value)
        case Fraction() if value.denominator == 1:
            return to_digits(value.numerator)
        case Fraction():
            return f"{to_digits(value.numerator)}/{to_digits(value.denominator)}"
        case complex():
            sign = "-" if value.imag < 0 else "+"
            return f"{write(value.real)}{sign}{write(abs(value.imag))}j"
        case datetime.datetime() if value.isoformat().endswith("T00:00:00"):
            return value.date().isoformat()
        case list():
            return f"[{', '.join(map(write, value))}]"
        case tuple():
            return f"({', '.join(map(write, value))}{',' * (len(value) == 1)})"
        case set() | frozenset():
            return f"{{{', '.join(map(write, in_order(value)))}}}"
        case dict():
            return f"{{{', '.join(f'{write(k)}: {write(v)}' for k, v in value.items())}}}"
    if is_frame(value) or is_series(value) or isinstance(value, Grid):
        return write(as_grid(value).records())
    return str(value)


def in_order(items: set[Any] | frozenset[Any]) -> list[Any]:
    """A set's items in an order that is the same every time."""
    try:
        return sorted(items)
    except (TypeError, ArithmeticError):
        return sorted(items, key=_written)


def _aligned(table: Any) -> str:
    grid = as_grid(table)
    columns = []
    for name, cells in zip(grid.header, grid.columns(), strict=True):
        texts = [cell_text(name), *column_texts(cells)]
        pad = str.rjust if any(map(is_number, cells)) else str.ljust
        width = min(max(map(len, texts)), 80)
        columns.append([pad(text, width) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
