"""Whether an answer holds the rows that the gold query gives."""

import datetime
import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from workings.checks import parse_sql
from workings.core.values import is_frame, is_series, plain
from workings.grading import Verdict

Row: TypeAlias = tuple[Any, ...]

_DIGITS = 10  # sums of floats differ beyond these with the order of their terms
_MOST_ORDERS_TRIED = 2_000


def grade_rows(value: Any, gold: Any, gold_sql: str) -> Verdict:
    """Columns may come in any order, and so may rows, unless the gold query sorts them."""
    wanted = _rows(gold)
    found = _rows(value, width=len(wanted[0]) if len(wanted) == 1 else None)
    if len(found) != len(wanted):
        return Verdict("unequal", f"It has {len(found):,} rows, not {len(wanted):,}.")
    if not wanted:
        return Verdict("equal", "Neither has any rows.")
    if widths := {len(row) for row in found} - {len(wanted[0])}:
        return Verdict("unequal", f"It has {min(widths)} columns, not {len(wanted[0])}.")
    if _can_be_arranged(found, wanted, ordered=_sorts(gold_sql)):
        return Verdict("equal", "It has the rows of the gold query.")
    if _can_be_arranged(found, wanted, ordered=False):
        return Verdict("unequal", "It has the rows of the gold query, in another order.")
    return Verdict("unequal", "Its rows differ from those of the gold query.")


def _sorts(sql: str) -> bool:
    """Whether the outermost query has an ORDER BY."""
    return any(each.args.get("order") for each in parse_sql(sql)[-1:])


def _can_be_arranged(found: list[Row], wanted: list[Row], *, ordered: bool) -> bool:
    """Match columns one at a time, dropping an order as soon as its first columns differ."""
    ours, theirs = list(zip(*found, strict=True)), list(zip(*wanted, strict=True))
    if ordered:
        return Counter(ours) == Counter(theirs)
    orders: list[tuple[int, ...]] = [()]
    for _ in range(_MOST_ORDERS_TRIED):
        if not orders:
            break
        if len(order := orders.pop()) == len(theirs):
            return True
        goal = Counter(zip(*theirs[: len(order) + 1], strict=True))
        unused = {column: n for n, column in enumerate(ours) if n not in order}
        for n in unused.values():
            if Counter(zip(*(ours[each] for each in (*order, n)), strict=True)) == goal:
                orders.append((*order, n))
    return False


def _rows(value: Any, width: int | None = None) -> list[Row]:
    """Any value as rows. A flat list is a column, unless one row of its `width` is expected."""
    return [tuple(_cell(plain(cell)) for cell in row) for row in _raw_rows(value, width)]


def _raw_rows(value: Any, width: int | None) -> Iterator[Any]:
    if is_frame(value) or is_series(value):
        frame = value.to_frame() if is_series(value) else value
        if is_series(value) and len(value) == width and value.index.names == [None]:
            frame = frame.T.reset_index(drop=True)
        frame = frame.astype(object).where(frame.notna(), None)
        keys = frame.index.to_frame(index=False).to_numpy().tolist()
        is_keyed = any(name is not None for name in frame.index.names)  # by a groupby
        for key, row in zip(keys, frame.to_numpy().tolist(), strict=True):
            yield key + row if is_keyed else row
    elif isinstance(value := plain(value), dict):
        yield from [value.values()] if len(value) == width else value.items()
    elif not isinstance(value, list | tuple | set):
        yield [value]
    elif len(value) == width and not any(isinstance(x, list | tuple | dict) for x in value):
        yield value
    else:
        for item in value:
            is_row = isinstance(item, list | tuple)
            yield item.values() if isinstance(item, dict) else item if is_row else [item]


def _cell(cell: Any) -> Any:
    if isinstance(cell, float | Decimal | Fraction):
        if math.isnan(cell):
            return None
        is_whole = math.isfinite(cell) and cell == int(cell)
        return int(cell) if is_whole else float(f"{float(cell):.{_DIGITS}g}")
    return cell if isinstance(cell, str | int | bytes | datetime.date | None) else repr(cell)
