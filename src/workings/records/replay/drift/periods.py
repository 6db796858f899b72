"""A day, month, quarter, year or range that the program names, and the new data has left."""

import contextlib
import re
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, TypeAlias

from workings.records.replay.drift.changed import ChangedTable, Remark, listed
from workings.records.replay.drift.comparisons import Comparison
from workings.records.replay.drift.trials import Trials

if TYPE_CHECKING:
    from workings.tables import ColumnProfile

Period: TypeAlias = dict[str, int]  # some of the fields below, in their order

_FIELDS: dict[str, Callable[[date], int]] = {
    "year": lambda day: day.year,
    "quarter": lambda day: (day.month + 2) // 3,
    "month": lambda day: day.month,
    "week": lambda day: day.isocalendar().week,
    "day": lambda day: day.day,
}
_WORDS_FOR = {"month": "month|^%-?m$", "quarter": "quarter", "week": "week(?!day)|^%[vw]$"}
_FORMATS = "%Y %m %d,%d %m %Y,%m %d %Y,%Y %m,%m %Y,%B %Y,%b %Y,%b %y,%Y %b,%B,%b,%d %B %Y,%B %d %Y"
_MOST_DAYS = 40 * 366
_MOST_TESTS = 200
_A_MONTH = timedelta(days=31)


async def remarks(
    table: ChangedTable,
    comparisons: Sequence[Comparison],
    columns: Mapping[str, int],
    trials: Trials,
) -> AsyncIterator[Remark]:
    """`columns` counts the tables that have a column of each name, in lower case."""
    for old, new in table.pairs():
        name = old.name.casefold()
        own = (c for c in comparisons if name in c.subject or not _names_column(c, columns))
        tests = [each for each in own if not each.negated and periods_of(each)][:_MOST_TESTS]
        if not (tests and old.kind == new.kind == "date"):
            continue
        counts = await trials.counts(table, old.name, days=True) or {}
        days = {day: rows for text, rows in counts.items() if (day := _day(text))}
        found = (_compared(table, old, test, days, trials) for test in tests) if days else ()
        for remark in sorted(filter(None, found), key=lambda each: not each.stops)[:1]:
            yield remark


def periods_of(test: Comparison) -> list[Period]:
    """The periods that a comparison names. An end of a range that is open is an empty one."""
    periods = [_period(text, test) for text in test.values]
    if _has(test.subject, "trunc"):  # date_trunc('month', day) is the first of the month
        periods = [_truncated(each, test.subject) for each in periods]
    if test.how != "range":
        return list(filter(None, periods))
    return periods if list(map(bool, periods)) == list(map(bool, test.values)) else []


def _names_column(test: Comparison, columns: Mapping[str, int]) -> bool:
    return not test.subject.isdisjoint(columns)


def _compared(
    table: ChangedTable,
    old: "ColumnProfile",
    test: Comparison,
    days: Mapping[date, int],
    trials: Trials,
) -> Remark | None:
    passes, before = _predicate(test), _days_between(_day(old.low), _day(old.high))
    first, last = min(days), max(days)
    share = sum(rows for day, rows in days.items() if passes(day)) / sum(days.values())
    old_share = sum(map(passes, before)) / len(before) if before else None
    named = " to ".join(f"'{v}'" for v in test.values if v) if test.how == "range" else ""
    said = f"runs from {first} to {last}, and the program names {named or listed(test.values)}"
    was = f" The old data ran from {before[0]} to {before[-1]}." if before else ""
    if old_share is None:  # the record doesn't say which days a database had
        is_lost = not share and (trials.became_nothing or test.how != "mention")
        return table.remark(old, f"{said}.") if is_lost and not trials.was_nothing else None
    if cutoff := _cutoff(test):
        is_then = before[0].replace(day=1) <= cutoff <= before[-1] + _A_MONTH
        is_year_start = (cutoff.month, cutoff.day) == (1, 1) and test.how == "range"
        is_passed = (
            before[-1] < last and before[0] < first and cutoff.replace(day=1) < first.replace(day=1)
        )
        if is_then and is_passed and not is_year_start:
            return table.remark(old, f"{said}.{was}")
        if test.how == "mention":
            is_stale = is_then and before[-1] < last and cutoff < last
            return table.remark(old, f"{said}, as before.", stops=False) if is_stale else None
    # A few late entries for November don't make December's file a November one.
    if old_share and (not share or (old_share > 0.7 and share < 0.2 and before[0] < first)):
        return table.remark(old, f"{said}.{was}")
    if passes(before[-1]) and not passes(last):
        return table.remark(old, f"{said}, so the latest rows are left out.", stops=False)
    return None


def _predicate(test: Comparison) -> Callable[[date], bool]:
    periods = periods_of(test)

    def order(day: date, period: Period) -> int:
        own, other = [_FIELDS[name](day) for name in period], list(period.values())
        return (own > other) - (own < other)

    def is_within(day: date) -> bool:
        low, high = periods
        is_after = not low or order(day, low) >= test.strict[0]
        return is_after and (not high or -order(day, high) >= test.strict[1])

    if test.how == "range":
        return is_within
    return lambda day: any(order(day, period) == 0 for period in periods)


def _cutoff(test: Comparison) -> date | None:
    """The one day in a test such as `due < '2026-11-30'`, or that days are counted from."""
    periods = list(filter(None, periods_of(test)))
    if test.how in ("range", "mention") and len(periods) == 1 and len(periods[0]) == 3:
        return date(**periods[0])
    return None


def _period(text: str, test: Comparison) -> Period:
    text = re.sub(r"[ T]\d\d?:\d\d.*", "", text[:40])
    words = " ".join(re.findall(r"[^\W_]+", text))
    if found := re.fullmatch(r"(?i)(\d{4})? ?q([1-4]) ?(\d{4})?", words):
        year = found[1] or found[3]
        return ({"year": int(year)} if year else {}) | {"quarter": int(found[2])}
    if re.fullmatch(r"(19|20)\d\d(\d\d){0,2}", words):
        words = " ".join(filter(None, (words[:4], words[4:6], words[6:])))
        if len(words) == 4:
            return {"year": int(words)}
    elif re.fullmatch(r"[0-9]{1,2}", words):
        fields = (f for f, names in _WORDS_FOR.items() if _has(test.subject, names))
        field = "month" if text == f"-{words}-" else next(fields, None)
        return {field: int(words)} if field else {}
    for form in _FORMATS.split(","):
        with contextlib.suppress(ValueError):
            day = datetime.strptime(words, form)
            marks = {"year": "%y", "month": "%", "day": "%d"}
            return {f: _FIELDS[f](day) for f, mark in marks.items() if mark in form.lower()}
    return {}


def _truncated(period: Period, subject: frozenset[str]) -> Period:
    unit = next((name for name in ("month", "quarter", "year") if name in subject), None)
    if unit is None or len(period) < 3:
        return period
    return {name: _FIELDS[name](date(**period)) for name in ("year", unit)}


def _has(words: Iterable[str], pattern: str) -> bool:
    return any(re.search(pattern, word) for word in words)


def _day(text: str | None) -> date | None:
    with contextlib.suppress(ValueError):
        day = date.fromisoformat((text or "")[:10])
        return day if day.year < 9000 else None  # which stands for "never"
    return None


def _days_between(first: date | None, last: date | None) -> list[date]:
    if not (first and last):
        return []
    count = min((last - first).days, _MOST_DAYS)
    return [last - timedelta(days=n) for n in range(count, -1, -1)]
