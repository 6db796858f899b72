"""Settling the order of day, month and year, which a date such as 01/02/26 doesn't show.

The evidence, strongest first: the option; the column's own dates; a pattern in its name; the
file's other columns; an earlier file; dates in the titles; custom; the order of the rows.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workings.core.errors import UsageError
from workings.tables.options import Options, flag
from workings.tables.table import Account, listed, quoted
from workings.tables.types import headings
from workings.tables.types.dates import Dates, parse_day

ORDER_NAMES = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}
_FEWEST_SORTED = 6  # fewer dates are in order by chance too often


class _Choice(NamedTuple):
    order: str
    why: str
    settled: bool = True
    warns: bool = False


def date_orders(
    columns: dict[str, Dates], lines: NDArray[np.int32], options: Options, account: Account
) -> dict[str, str]:
    """The order of day, month and year in each column."""
    written = {n: each for n, each in columns.items() if any(d and d.ordered for d in each.days)}
    earlier = options.carried.date_order if options.carried else None
    own = {} if options.as_released else {n: _own_choice(n, each) for n, each in written.items()}
    shown = {
        choice.order if (choice := own.get(name)) else min(_usual(dates)): name
        for name, dates in written.items()
        if own.get(name) or len(_usual(dates)) == 1
    }
    orders = {}
    for name, dates in written.items():
        if options.date_order or dates.two_ways(dates.orders) is None:
            orders[name] = options.date_order or min(_usual(dates))
            continue
        others = {order: where for order, where in shown.items() if where != name}
        choice = own.get(name) or _choice(dates, others, earlier, account)
        if not choice and dates.two_ways(_usual(dates)) is not None:
            raise unsettled(name, dates, _usual(dates), lines, account)
        choice = choice or _year_last(dates, min(_usual(dates)))
        orders[name] = choice.order
        _tell(name, dates, choice, account)
    known = {n: o for n, o in orders.items() if _differ(written[n]) or options.date_order}
    for order in sorted(set(known.values())):
        names = [name for name in known if known[name] == order]
        account.briefs.append(f"{ORDER_NAMES[order]} dates")
        account.note(f"Dates are {ORDER_NAMES[order]} in {listed(names)}")
    if len(used := set(known.values()) or {earlier or ""} - {""}) == 1:
        account.carried["date_order"] = used.pop()
    return {name: orders.get(name, "dmy") for name in columns}


def unsettled(
    name: str, dates: Dates, orders: set[str], lines: NDArray[np.int32], account: Account
) -> UsageError:
    code = dates.two_ways(orders) or 0
    place = account.places([int(lines[dates.first(code)])])
    return UsageError(
        f"in the column {quoted(name)}, {quoted(dates.texts[code])} at {place} could be "
        f"{' or '.join(f'{ORDER_NAMES[order]} ({order})' for order in sorted(orders))}, and "
        f"nothing in the file settles it. Say which with {flag('date_order')}."
    )


def _usual(dates: Dates) -> set[str]:
    """A two-figure year usually comes last."""
    return dates.orders - {"ymd"} or dates.orders


def _differ(dates: Dates) -> bool:
    """Whether the column shows an order, as one of only 01/01/2026 doesn't."""
    return len(_usual(dates)) == 1 or dates.two_ways(_usual(dates)) is not None


def _own_choice(name: str, dates: Dates) -> _Choice | None:
    """An order that the column's name gives, or year-first if that makes far more sense."""
    if (order := headings.order_in(name)) and order in dates.orders:
        return _Choice(order, "its name says so")
    if "ymd" not in dates.orders or len(dates.orders) == 1 or headings.names_past(name):
        return None
    first = dates.sequence("ymd")
    rivals = [dates.sequence(order) for order in _usual(dates)]
    if len(first) < 2 or any(np.ptp(each) < 4 * np.ptp(first) for each in rivals):
        return None
    # A monthly or yearly series, 01/03/19 and 01/06/24, is close together year-first too.
    is_series = np.ptp(first) < 366 and (dates.texts[0][:2] in ("01", "30", "31") or len(first) < 3)
    if any(map(is_sorted, rivals)) or (is_series and not is_sorted(first)):
        return None
    if is_sorted(first):
        return _Choice("ymd", "only then are they in order and close together", len(first) > 3)
    if np.ptp(first) < 800 and len(first) > 3:
        return _Choice("ymd", "only then are they close together", warns=True)
    return None


def _choice(
    dates: Dates, others: dict[str, str], earlier: str | None, account: Account
) -> _Choice | None:
    usual = _usual(dates)
    if len(fitting := others.keys() & (dates.orders if "ymd" in others else usual)) == 1:
        order = fitting.pop()
        return _Choice(order, f"they are so in {quoted(others[order])}")
    if earlier in dates.orders and (len(usual) > 1 or earlier == "ymd") and not others:
        return _Choice(earlier, "they were so in the earlier file")
    if len(usual) == 1:
        return None
    if len(fitting := usual & _in_titles(account.titles)) == 1:
        return _Choice(fitting.pop(), "they are so in the text around the table")
    if len(within := [order for order in usual if _in_period(dates, order, account.titles)]) == 1:
        why = "only then are they in the months that the text around the table names"
        return _Choice(within[0], why, settled=len(dates.sequence(within[0])) > 1)
    if all(day.dotted for day in dates.days if day and day.ordered):
        return _year_last(dates, "dmy")._replace(why="dates with points usually are")
    in_order = [order for order in usual if is_sorted(dates.sequence(order))]
    if len(in_order) == 1 and len(dates.sequence(in_order[0])) >= _FEWEST_SORTED:
        return _Choice(in_order[0], "only then are the rows in order", warns=True)
    return None


def _year_last(dates: Dates, order: str) -> _Choice:
    """The custom, in doubt if year-first dates would be far closer together, or far more recent."""
    choice = _Choice(order, "a two-figure year usually comes last")
    if "ymd" not in dates.orders:
        return choice
    first, last = dates.sequence("ymd"), dates.sequence(order)
    is_closer = bool(np.ptp(first) * 10 < np.ptp(last))
    years_ago = (np.datetime64("today").astype(int) - np.array([first.max(), last.max()])) / 365
    is_newer = len(first) > 1 and -1 < years_ago[0] < 3 and not -1 < years_ago[1] < 8
    is_likelier = is_closer + is_newer > (is_sorted(first) < is_sorted(last))
    is_period_end = all(text[:2] in ("01", "1/", "1.", "30", "31") for text in dates.texts if text)
    return choice._replace(warns=bool(is_likelier) and not is_period_end)


def _in_titles(titles: list[str]) -> set[str]:
    text = " ".join(titles)
    days = map(parse_day, re.findall(r"\b\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?\b", text))
    orders = [day.days.keys() - {"ymd"} for day in days if day]
    return {min(each) for each in orders if len(each) == 1} | {headings.order_in(text) or ""}


def _in_period(dates: Dates, order: str, titles: list[str]) -> bool:
    """Whether all dates lie from the first to the last month that the titles name."""
    text = " ".join(titles)
    named = re.findall(r"([^\W\d]{3,10})\.?[ -](?:\d\d?,? )?(\d{4})\b", text)
    texts = [f"1 {month} {year}" for month, year in named] + re.findall(r"\d{4}-\d\d-\d\d", text)
    if not (days := [day.days["ymd"] for day in map(parse_day, texts) if day]):
        return False
    period, months = (np.array(d, "M8[D]").astype("M8[M]") for d in (days, dates.sequence(order)))
    return bool(period.min() <= months.min() and months.max() <= period.max())


def is_sorted(days: NDArray[np.int64]) -> bool:
    steps = np.diff(days)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _tell(name: str, dates: Dates, choice: _Choice, account: Account) -> None:
    for other in sorted(dates.orders - {choice.order}):
        if (code := dates.two_ways({choice.order, other})) is None:
            continue
        is_nearest = other == min(dates.orders - {choice.order})
        account.assume(
            "date_order",
            f"The dates in {quoted(name)} were read {ORDER_NAMES[choice.order]}, as {choice.why}",
            cells=[dates.texts[code]],
            options={"date_order": other},
            otherwise=f"With {ORDER_NAMES[other]} dates,",
            columns=[name],
            settled=choice.settled or not is_nearest,
            mend=f"If not, give --date-order {other}.",
            warns=choice.warns and is_nearest,
            noted=False,
        )
