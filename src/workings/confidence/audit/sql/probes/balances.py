"""Balances, stock levels and the like, added up over several dates."""

import dataclasses
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.vocabulary import (
    is_balance,
    is_identifier,
    words_of,
)
from workings.confidence.audit.words import says

_PERIODS = {"date", "day", "week", "month", "quarter", "year", "period"}


def over_time(block: Block) -> Iterator[Inquiry]:
    query = block.query
    added = {
        column
        for each in query.blocks
        for call in each.sums
        if isinstance(call, exp.Sum)
        and not call.find(exp.Case, exp.If)
        and not isinstance(call.parent, exp.Filter)
        for column in each.origins(call)
    }
    for source in block.sources:
        columns = source.table.columns if source.table else []
        levels = [c for c in columns if c in added and c.is_amount and _is_level(c)]
        times = [c for c in columns if c.kind == "date"] or [
            c for c in columns if set(words_of(c.name)) <= _PERIODS
        ]
        if levels and times and query.grouped.isdisjoint(times):
            yield _examine(block, block.field_of(source, times[0].name), levels[0])


def _is_level(column: Column) -> bool:
    """By its own name, or as the `amount` of a table of `balances`."""
    is_plain = {"amount", "value", "qty", "quantity", "units"}.issuperset(words_of(column.name))
    table = column.table.name
    return is_balance(column.name) or (
        is_plain and (is_balance(table) or "snapshot" in table.lower())
    )


def _examine(block: Block, time: Field, level: Column) -> Inquiry:
    rows, source = block.rows, time.source
    holders = [
        block.field_of(source, column.name).sql
        for column in level.table.columns
        if column.name != time.name and (column.kind == "text" or is_identifier(column.name))
        if not (column is level.table.key and any(c.refers_to for c in level.table.columns))
    ]
    dates, last, count, *different = yield [
        rows.distinct(time.sql),
        rows.fact(f"CAST(MAX({time.sql}) AS TEXT)"),
        rows.count(),
        *(rows.distinct(holder) for holder in holders[:1]),
    ]
    # Where each holder has one row, its date is when it was opened, and the sum is right.
    if dates < 2 or different == [count]:
        return
    latest = dataclasses.replace(rows, with_clause="").select(f"MAX({time.sql})")
    yield Trial(
        kind="balances_summed",
        tried="taking the balances of the last date alone",
        seen=f"{level.name} is a level at a date, and the query adds it up over {dates:,} values "
        f"of {time.name}.",
        otherwise=f"At the last of them, {last.removesuffix(' 00:00:00')},",
        line=block.line(source.node),
        codes=block.query.draft().add_condition(block.select, f"{time.sql} = ({latest})").codes(),
        strong=True,
        settled=says(block.query.wording, "average|mean"),
    )
