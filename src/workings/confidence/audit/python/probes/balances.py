"""Balances or stock levels at several dates, which are added up as if they were flows."""

import ast
import datetime
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import is_balance, is_identifier, words_of
from workings.inputs import InputTable

_PERIODS = {"year", "month", "quarter", "week", "period", "date", "day", "snapshot"}


def probe(watched: Watched) -> Iterator[Offer]:
    script = watched.script
    adds = "sum" in script.words or any(isinstance(node, ast.AugAssign) for node in script.nodes)
    for table, column in watched.columns("integer", "decimal") if adds else ():
        if not is_balance(column.name) or not _is_summed(watched, column.name):
            continue
        for when in _times(table)[:1]:
            rows = watched.rows_in_play(table, when)[when].dropna()
            if rows.nunique() < 2 or not _are_snapshots(table, when):
                yield Checked("balances added up over time")
            elif not any(when in step["keys"] for step in watched.steps("group")):
                yield _trial(watched, table, column.name, when, rows)


def _is_summed(watched: Watched, column: str) -> bool:
    steps = [step for step in watched.steps("reduce", "group") if column in step["columns"]]
    return not steps or any("sum" in step["function"] for step in steps)


def _times(table: InputTable) -> list[str]:
    dates = [column.name for column in columns_of(table, "date")]
    others = columns_of(table, "integer", "text")
    return [*dates, *(c.name for c in others if not _PERIODS.isdisjoint(words_of(c.name)))]


def _are_snapshots(table: InputTable, when: str) -> bool:
    """Whether the rows follow the same things through time, and are not one for each thing."""
    labels = [c.name for c in columns_of(table) if c.kind == "text" or is_identifier(c.name)]
    things = [name for name in labels if name != when and is_identifier(name)] or [
        n for n in labels if n != when
    ]
    is_ledger = (
        any(
            word in ("debit", "credit", "amount", "deposit")
            for c in table.frame.columns
            for word in words_of(str(c))
        )
        and table.frame[when].is_monotonic_increasing
    )
    return is_ledger or not things or not any(table.frame[name].is_unique for name in things)


def _trial(watched: Watched, table: InputTable, column: str, when: str, rows: Any) -> Trial:
    name, last = table.input.name, rows.max() if rows.dtype.kind in "iuM" else rows.iloc[-1]
    shown = f"{last:%Y-%m-%d}" if isinstance(last, datetime.date) else str(last)
    literal = repr(str(last)) if rows.dtype.kind not in "iu" else str(last)
    return Trial(
        kind="balances_summed",
        tried=f"taking {column} at the last {when} alone",
        seen=f"{column} is a level at a point in time, and the program adds it up over "
        f"{rows.nunique():,} values of {when}.",
        otherwise=f"At {shown} alone",
        line=watched.script.first_mention(column),
        codes=watched.script.after(f"{name} = {name}[{column_text(table, when)} == {literal}]"),
        strong=True,
        matters=lambda other: not is_empty(other) and str(other) not in ("0", "0.0"),
    )
