"""Amounts in different units or currencies, added up or compared as they stand."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Codes, Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column, Table
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field, Source
from workings.confidence.audit.sql.trees import (
    verbatim,
)
from workings.confidence.audit.vocabulary import (
    conversion,
    holds_units,
    named,
    words_of,
)


def mixed(block: Block) -> Iterator[Inquiry]:
    query = block.query
    compared = [
        *block.own(exp.Min, exp.Max),
        *(block.meaning(key.this) for key in block.ordering if block.limit),
    ]
    used = query.summed | {column for each in compared for column in block.origins(each)}
    for source in block.sources:
        columns = source.table.columns if source.table else []
        for unit in (c for c in columns if c.kind == "text" and holds_units(c.name, c.values)):
            amounts = [c for c in _amounts_in(unit) if c in used]
            if amounts and not _is_handled(query, unit):
                yield _examine(block, block.field_of(source, unit.name), amounts[0])


def _amounts_in(unit: Column) -> list[Column]:
    """The columns that a unit could belong to: money for a currency, and never one with its own."""
    is_money = conversion(unit.values, "") is None and not {"unit", "uom"} & set(
        words_of(unit.name)
    )
    other = (
        {"qty", "quantity", "count", "units", "weight", "days", "hours"}
        if is_money
        else {"price", "cost"}
    )
    own = {"eur", "usd", "gbp", "chf", "kg", "km", "pct", "percent", "rate", "per", "year", "base"}
    return [
        c for c in unit.table.columns if c.is_amount and not (other | own) & set(words_of(c.name))
    ]


def _is_handled(query: Query, unit: Column) -> bool:
    """Whether the query groups by the unit, joins on it, or computes with it."""
    for block in query.blocks:
        links = [link for source in block.sources for link in block.links(source)]
        computed = [e for e in block.select.expressions if not isinstance(e.unalias(), exp.Column)]
        if any(unit in (link.earlier.column, link.later.column) for link in links):
            return True
        if any(unit in block.origins(each) for each in (*computed, *block.ordering)):
            return True
    return unit in query.grouped


def _examine(block: Block, unit: Field, amount: Column) -> Inquiry:
    query, source = block.query, unit.source
    (units,) = yield [block.rows.texts(unit.sql)]
    if not holds_units(unit.name, units):
        return
    value = block.field_of(source, amount.name).sql
    codes, otherwise = None, ""
    if fixed := conversion(units, query.subject.question):
        cases = " ".join(f"WHEN {query.literal(u)} THEN {float(f)!r}" for u, f in fixed[1].items())
        codes = _converting(block, source, amount, f"{value} * CASE {unit.sql} {cases} END")
        otherwise = f"Converted to {fixed[0]}"
    elif rates := _rates(query, amount.table, units):
        key, rate = rates
        lookup = (
            f"SELECT rates.{query.name(rate.name)} FROM {rate.table.sql} AS rates WHERE "
            f"rates.{query.name(key.name)} = {unit.sql}"
        )
        codes = _converting(block, source, amount, f"{value} * ({lookup})")
        otherwise = f"Multiplied by {rate}"
    elif block.is_result and block.sums and query.is_whole_program and not block.limit:
        draft = query.draft()
        select = draft[block.select]
        assert isinstance(select, exp.Select)
        select.select(verbatim(unit.sql), copy=False).group_by(verbatim(unit.sql), copy=False)
        codes, otherwise = draft.codes(), f"Kept apart by {unit.name}"
    yield Trial(
        kind="mixed_units",
        tried="converting to one unit",
        seen=f"The rows' {amount.name} is in {len(units)} units ({unit.name}: {named(units)}), "
        "and the query takes them for one.",
        otherwise=otherwise,
        line=block.line(source.node),
        codes=codes,
        strong=True,
    )


def _converting(block: Block, source: Source, amount: Column, converted: str) -> Codes:
    """Convert in a subquery, so that every use of the amount gets the new one."""
    query = block.query
    names = {column: query.name(column.name) for column in amount.table.columns}
    columns = (f"{converted} AS {name}" if c is amount else name for c, name in names.items())
    return query.replacing((source.node, source.selecting(", ".join(columns))))


def _rates(query: Query, own: Table, units: list[str]) -> tuple[Column, Column] | None:
    """The key and the rate of a table that has one rate for each of these units."""
    for table in query.catalog.tables:
        keys = [
            c for c in table.columns if set(units) <= set(c.values) and len(c.values) == table.rows
        ]
        rates = [c for c in table.of_kind("decimal") if c.is_amount]
        if table is not own and keys and len(rates) == 1:
            return keys[0], rates[0]
    return None
