"""Rows that total other rows, and are added up with them."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.vocabulary import (
    counted,
    have,
    is_identifier,
    is_total_label,
    named,
)

_MOST_COLUMNS = 3
_MOST_ROWS_SEARCHED = 20_000  # in a longer table, a search of free texts costs more than the answer
_LIKELY = ("total%", "%total", "all", "all %", "overall", "sum", "%gesamt%", "%summe")


def among_items(block: Block) -> Iterator[Inquiry]:
    ranked = {
        c
        for key in block.ordering[:1]
        if block.limit
        for c in block.origins(block.meaning(key.this))
    }
    ranked |= {c for each in block.own(exp.Max) for c in block.origins(each)}
    for source in block.sources:
        columns = source.table.columns if source.table else []
        amounts = [c for c in columns if c.is_amount and c in block.query.summed | ranked]
        labels = [c for c in columns if c.kind == "text" and _may_hold_totals(c)]
        for label in labels[:_MOST_COLUMNS] if amounts else ():
            yield _examine(
                block, block.field_of(source, label.name), block.field_of(source, amounts[0].name)
            )


def _may_hold_totals(column: Column) -> bool:
    if any(map(is_total_label, column.values)):
        return True
    is_short = column.table.rows is not None and column.table.rows <= _MOST_ROWS_SEARCHED
    return is_short and not column.complete and not is_identifier(column.name)


def _examine(block: Block, label: Field, amount: Field) -> Inquiry:
    assert label.column
    query, rows, texts = block.query, block.filtered(label.source), label.column.values
    if not label.column.complete:
        likely = " OR ".join(f"LOWER(CAST({label.sql} AS TEXT)) LIKE '{each}'" for each in _LIKELY)
        (texts,) = yield [rows.where(likely).texts(label.sql)]
    if not (totals := [text for text in texts if is_total_label(text)]):
        return
    listed = ", ".join(map(query.literal, totals))
    is_total = f"{label.sql} IN ({listed})"
    count, everything, their_sum, whole_sum = yield [
        rows.count(is_total),
        rows.count(),
        rows.fact(f"SUM(CASE WHEN {is_total} THEN {amount.sql} END)"),
        rows.fact(f"SUM({amount.sql})"),
    ]
    if not their_sum or count == everything:
        return
    share = float(their_sum) / (float(whole_sum - their_sum) or 1)
    adds_up = any(abs(share - levels) < 0.01 for levels in (1, 2, 3))
    if not adds_up and not (share > 0.5 and any("total" in text.lower() for text in totals)):
        return
    blanks = f" OR {label.sql} IS NULL" * label.column.may_be_blank
    yield Trial(
        kind="totals_among_items",
        tried="leaving out the rows of totals",
        seen=f"{count:,} of {counted(everything, 'row')} of {label.source.name} {have(count)} "
        f"{named(totals)} as {label.name}, and "
        + ("total the other rows." if adds_up else "may total other rows."),
        otherwise="Without them",
        line=block.line(label.source.node),
        codes=query.draft()
        .add_condition(block.select, f"({label.sql} NOT IN ({listed}){blanks})")
        .codes(),
        strong=adds_up,
    )
