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
from workings.confidence.audit.vocabulary import counted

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
    yield from _before_the_last_day(watched)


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


def _before_the_last_day(watched: Watched) -> Iterator[Trial]:
    """`< "2026-03-31"`, where that day ends the month, or the range that was asked for."""
    script, wording = watched.script, watched.wording
    if re.search(r"\bbefore\b|\bprior\b", wording.text):
        return
    for day, node, later in _open_ends(script):
        if day.is_month_end or (wording.includes_day(day.day) and day.day > 1):
            yield Trial(
                kind="range_misses_last_day",
                tried="including the last day",
                seen=f"The range ends before {day:%Y-%m-%d}, and so leaves out that day.",
                otherwise="With that day",
                line=script.line(node),
                codes=script.replacing((node, later)),
                strong=True,
            )


def _open_ends(script: Script) -> Iterator[tuple[Any, ast.expr, str]]:
    """Each day that follows a `<`, with a node, and the text for it that ends a day later."""
    for node in script.nodes:
        match node:
            case ast.Compare(ops=[*_, ast.Lt()], comparators=[*_, end]):
                match script.definition(end):
                    case (ast.Constant() as date) | ast.Call(args=[ast.Constant(str()) as date]):
                        yield from ((day, date, repr(_after(day))) for day in _days_in(date))
                    case ast.Call(function) as call:
                        for day in _days_in(call):
                            numbers = tuple(map(int, _after(day).split("-")))
                            yield day, call, f"{script.text(function)}{numbers}"
            case ast.Call(ast.Attribute(attr="query"), [ast.Constant(str(text)) as written]):
                for last in re.findall(r"""< *['"]([\d-]{10})['"]""", text):
                    for day in _days_in(ast.Constant(last)):
                        yield day, written, repr(text.replace(last, _after(day)))


def _after(day: Any) -> str:
    return f"{day + pd.Timedelta(days=1):%Y-%m-%d}"
