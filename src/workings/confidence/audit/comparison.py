"""Whether the other choice changed the value, and how to say what it changed to."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.text import excerpt
from workings.core.values import identical, is_frame, is_series, plain
from workings.formats import as_grid, as_text

_DIGITS = 10  # adding in another order moves a float's last digits, and that is no difference
_MOST_ROWS_NAMED = 2


def is_same(first: Any, second: Any) -> bool:
    """Compare as a vote does: the order of rows, and the types of numbers, don't count."""
    if is_frame(first) and is_frame(second) and (len(first) != len(second) or first.equals(second)):
        return len(first) == len(second)
    return identical(first, second) or _close(_canonical(first), _canonical(second))


def is_empty(value: Any) -> bool:
    """Whether a value is what a program gives when no row is left: nothing, NaN or no rows."""
    if is_frame(value) or is_series(value):
        return bool(value.empty or value.isna().all(axis=None))
    return _canonical(value) in (None, (), "")


def outcome_text(other: Any, value: Any) -> str:
    """The other value, as the end of a sentence: "it is 61020.10"."""
    if is_empty(other):
        return "there is no result"
    if not (is_frame(other) or is_series(other) or isinstance(other, dict | list | tuple | set)):
        return f"it is {_short(other)}"
    rows, before = _rows(other), _rows(value)
    if len(rows) == 1 and len(before) <= 1:
        return f"it is {_row_text(rows[0])}"
    known = {repr(_canonical(row)) for row in before}
    new = [row for row in rows if repr(_canonical(row)) not in known]
    among = "; ".join(map(_row_text, new[:_MOST_ROWS_NAMED]))
    if len(rows) != len(before):
        size = f"the result has {len(rows):,} row{'s' * (len(rows) != 1)}, not {len(before):,}"
        return f"{size}, among them: {among}" if new else size
    changed = f"{len(new):,} of the result's {len(rows):,} rows change{'s' * (len(new) == 1)}"
    if len(new) == len(rows):
        changed = "every row of the result changes"
    return (
        f"{changed}, {'for example ' * (len(new) > _MOST_ROWS_NAMED)}to: {among}"
        if new
        else changed
    )


def without_row_numbers(table: Any) -> Any:
    """What a filter leaves of a table's row numbers is not part of its value."""
    is_numbered = table.index.names == [None] and table.index.dtype.kind in "iu"
    return table.reset_index(drop=True) if is_numbered else table


def _rows(value: Any) -> list[tuple[Any, ...]]:
    value = plain(value)
    if is_frame(value) or is_series(value):
        return [tuple(row) for row in as_grid(without_row_numbers(value)).rows]
    if isinstance(value, dict):
        return list(value.items())
    items = value if isinstance(value, list | tuple | set) else [value]
    return [tuple(item) if isinstance(item, list | tuple) else (item,) for item in items]


def _row_text(row: tuple[Any, ...]) -> str:
    return excerpt(", ".join("(blank)" if is_empty(cell) else _short(cell) for cell in row), 120)


def _short(value: Any) -> str:
    return " ".join(excerpt(as_text(value), 80).split())


def _canonical(value: Any) -> Any:
    value = plain(value)
    if is_frame(value) or is_series(value) or isinstance(value, dict | list | set | frozenset):
        rows = sorted((tuple(map(_canonical, row)) for row in _rows_of_any(value)), key=_order)
        return rows[0][0] if len(rows) == 1 and len(rows[0]) == 1 else tuple(rows)
    if isinstance(value, tuple):
        return tuple(map(_canonical, value))
    if type(value).__name__ in ("NAType", "NaTType") or value is None or value != value:
        return None
    if isinstance(value, float | Decimal | Fraction):
        return float(value) if -1e300 < value < 1e300 else str(value)
    return value if isinstance(value, int | str) else as_text(value)


def _rows_of_any(value: Any) -> list[tuple[Any, ...]]:
    return _rows(set(value) if isinstance(value, frozenset) else value)


def _order(row: Any) -> Any:
    if isinstance(row, tuple):
        return 2, [_order(cell) for cell in row]
    if isinstance(row, float):
        return 0, float(f"{row:.{_DIGITS}g}")
    return (0, row) if isinstance(row, int) else (1, str(row))


def _close(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_close, first, second))
    numbers = isinstance(first, int | float) and isinstance(second, int | float)
    if numbers and float in (type(first), type(second)) and max(abs(first), abs(second)) < 1e300:
        return math.isclose(first, second, rel_tol=10**-_DIGITS, abs_tol=10**-_DIGITS)
    return bool(first == second)
