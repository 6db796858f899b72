"""A range of dates that stops at the start of its last day."""

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import Script, called_name
from workings.confidence.audit.python.watched import Watched, column_text
from workings.confidence.audit.vocabulary import (
    counted,
)

_DAY = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{4}|[A-Z][a-z]{2,8} \d\d?,? \d{4}")


def probe(watched: Watched) -> Iterator[Offer]:
    script = watched.script
    days = set(_days(script))
    for table, column in watched.columns("date") if days else ():
        times = table.frame[column.name]
        if times.dtype.kind != "M":
            continue
        yield Checked("a range that misses its last day")
        local, text = times.dt.tz_localize(None), column_text(table, column.name)
        for day in sorted(days)[-4:]:
            later = int(((local > day) & (local < day + pd.Timedelta(days=1))).sum())
            if later:
                on_it = f"{text}.dt.strftime('%Y-%m-%d') == '{day:%Y-%m-%d}'"
                yield Trial(
                    kind="range_misses_last_day",
                    tried=f"ignoring the time of day on {day:%Y-%m-%d}",
                    seen=f"{column.name} has times of day, and the program takes {day:%Y-%m-%d} "
                    f"for the midnight at its start. {counted(later, 'row')} "
                    f"{'is' if later == 1 else 'are'} later on that day.",
                    otherwise="Going by the date alone,",
                    line=script.first_mention(column.name),
                    codes=script.after(f"{text} = {text}.mask({on_it}, {text}.dt.normalize())"),
                    strong=True,
                )
    yield from _before_the_months_end(watched)


def _days(script: Script) -> Iterator[Any]:
    """The days that the program tests with `<=`, `>`, `==` or a range that includes its end."""
    inclusive = any(isinstance(node, ast.LtE | ast.Gt | ast.Eq) for node in script.nodes)
    in_text = any(re.search("<=|==|>(?!=)", text) for text in script.texts)
    if not (inclusive or in_text or {"between", "le", "isin"} & script.names):
        return
    starts = {
        each
        for node in script.nodes
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.GtE) and len(node.ops) == 1
        for each in ast.walk(node.comparators[0])
    } | {
        each
        for call in script.calls("between")
        for first in call.args[:1]
        for each in ast.walk(first)
    }
    for node in script.nodes:
        if node not in starts:
            yield from _days_in(node)


def _days_in(node: ast.AST) -> Iterator[Any]:
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        match node:
            case ast.Constant(str(text)):
                for found in _DAY.finditer(text[:500]):
                    if not re.match(r"[ T]\d", text[found.end() :]):
                        yield pd.to_datetime(found[0], format="mixed")
            case ast.Call(
                args=[ast.Constant(int(year)), ast.Constant(int(month)), ast.Constant(int(day))]
            ):
                if called_name(node) in ("datetime", "Timestamp"):
                    yield pd.Timestamp(year, month, day)


def _before_the_months_end(watched: Watched) -> Iterator[Trial]:
    """`< "2026-03-31"`, where the question doesn't speak of that day."""
    for node in watched.script.nodes:
        match node:
            case ast.Compare(left, [ast.Lt()], [right]):
                for day in (day for each in ast.walk(right) for day in _days_in(each)):
                    if day.is_month_end and not re.search(
                        r"\bbefore\b|\bprior\b", watched.wording.text
                    ):
                        after = (
                            f"{watched.script.text(left)} < '{day + pd.Timedelta(days=1):%Y-%m-%d}'"
                        )
                        yield Trial(
                            kind="range_misses_last_day",
                            tried="including the last day of the month",
                            seen=f"The range ends before {day:%Y-%m-%d}, and so leaves out "
                            "the last day of that month.",
                            otherwise="With that day",
                            line=watched.script.line(node),
                            codes=watched.script.replacing((node, after)),
                            strong=True,
                        )
