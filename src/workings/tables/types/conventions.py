"""Settling the decimal mark and the date order, which one cell often can't.

In order, they come from: the option; the column itself; the file's other columns; an earlier
file from the same source; a custom with hardly an exception. Failing all, the user is asked.
"""

import numpy as np
from numpy.typing import NDArray

from workings.core.errors import UsageError
from workings.tables.options import Options, flag
from workings.tables.table import Account, listed, quoted
from workings.tables.types.dates import Dates
from workings.tables.types.numbers import Numbers, Shape

_ORDER_NAMES = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


def decimal_mark(
    columns: dict[str, Numbers], lines: NDArray[np.int32], options: Options, account: Account
) -> dict[str, str]:
    """The decimal mark of each column."""
    marks = {name: min(each.marks) for name, each in columns.items() if len(each.marks) == 1}
    seen = set(marks.values())
    earlier = options.carried.decimal if options.carried else None
    usual = options.decimal or (min(seen) if len(seen) == 1 else None if seen else earlier)
    for name, each in columns.items():
        if name not in marks and (cell := each.two_ways):
            marks[name] = usual or _customary_mark(name, cell, int(lines[cell.index]), account)
    if commas := [name for name, mark in marks.items() if mark == ","]:
        account.briefs.append("decimal comma")
        account.note(f"The decimal mark is a comma in {listed(commas)}")
    used = set(marks.values()) or {usual} - {None}
    if len(used) == 1:
        account.carried["decimal"] = used.pop()
    return {name: marks.get(name, ".") for name in columns}


def _customary_mark(name: str, cell: Shape, line: int, account: Account) -> str:
    separator = account.detected.get("separator")
    unit = cell.numeral.unit if cell.numeral else ""
    has_comma = "," in cell.text
    if has_comma:
        is_sure = unit in ("$", "£", "¥", "₹") or (separator == "," and unit != "€")
    else:
        is_sure = separator != ";" and unit != "€"
    if not is_sure:
        raise UsageError(
            f"in the column {quoted(name)}, {quoted(cell.text)} at {account.places([line])} could "
            "have a decimal mark or a thousands mark, and nothing in the file settles it. "
            f"Say whether the decimal mark is a point or a comma with {flag('decimal')}."
        )
    if has_comma or separator != ",":
        taken = "Commas were taken to mark thousands" if has_comma else "Points are decimal points"
        account.note(f"{taken} in {quoted(name)}", mend="If not, give --decimal comma.")
    return "."


def date_order(
    columns: dict[str, Dates], lines: NDArray[np.int32], options: Options, account: Account
) -> dict[str, str]:
    """The order of day, month and year in each column."""
    possible = {
        name: {options.date_order} if options.date_order else _likely_orders(each)
        for name, each in columns.items()
        if any(day and day.ordered for day in each.days)
    }
    seen = {min(orders) for orders in possible.values() if len(orders) == 1}
    earlier = options.carried.date_order if options.carried else None
    orders = {}
    for name, each in possible.items():
        dates = columns[name]
        dotted = all(day.dotted for day in dates.days if day and day.ordered)
        if not seen and earlier in dates.orders and (len(each) > 1 or earlier == "ymd"):
            each = {earlier}
        for narrower in (seen, {"dmy"} if dotted else set()):
            each = each & narrower or each
        if (code := dates.two_ways(each)) is not None:
            place = account.places([int(lines[dates.first(code)])])
            raise UsageError(
                f"in the column {quoted(name)}, {quoted(dates.texts[code])} at {place} could be "
                f"{' or '.join(f'{_ORDER_NAMES[order]} ({order})' for order in sorted(each))}, and "
                f"nothing in the file settles it. Say which with {flag('date_order')}."
            )
        if len(each) == 1:
            orders[name] = min(each)
    for order in sorted(set(orders.values())):
        names = [name for name in orders if orders[name] == order]
        account.briefs.append(f"{_ORDER_NAMES[order]} dates")
        account.note(f"Dates are {_ORDER_NAMES[order]} in {listed(names)}")
    used = set(orders.values()) or {earlier} - {None}
    if len(used) == 1:
        account.carried["date_order"] = used.pop()
    return {name: orders.get(name) or min(possible.get(name, {"dmy"})) for name in columns}


def _likely_orders(dates: Dates) -> set[str]:
    """A two-figure year is taken to come last, unless only coming first makes sense."""
    return dates.orders - {"ymd"} or dates.orders
