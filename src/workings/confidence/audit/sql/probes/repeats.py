"""Rows that are copies of each other: in a table that is added up, and in the result."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Table
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Source
from workings.confidence.audit.vocabulary import (
    counted,
    entity_of,
    is_identifier,
)
from workings.confidence.audit.words import says
from workings.core.values import is_frame

_MOST_COPIES = 0.2  # where more of the rows are alike, that is the table's nature


def in_tables(block: Block) -> Iterator[Inquiry]:
    query = block.query
    counts = [each for each in block.own(exp.Count) if not isinstance(each.this, exp.Distinct)]
    if says(query.wording, "twice"):
        return
    if block.select.args.get("distinct") and not block.is_aggregated:
        return
    for source in block.sources:
        table = source.table
        if not table or any(column.is_declared_key for column in table.columns):
            continue
        is_added_up = not query.summed.isdisjoint(table.columns)
        if query.wording.settles_repeats(is_added_up=is_added_up):
            continue
        if is_added_up or (counts and len(block.sources) == 1):
            yield _copies(block, source, table)


def _copies(block: Block, source: Source, table: Table) -> Inquiry:
    rows, first = block.filtered(source), table.key or table.columns[0]
    has_id = is_identifier(first.name) and not first.refers_to
    if has_id:  # counting one column is much quicker than comparing whole rows
        key = block.field_of(source, first.name).sql
        count, ids = yield [rows.fact(f"COUNT({key})"), rows.distinct(key)]
        if ids == count:
            return
        has_id = first is table.key or count - ids <= count * _MOST_COPIES
    # Without an id, only a date and an exact amount make a chance likeness unlikely.
    if not has_id and not (table.of_kind("date") and table.of_kind("decimal")):
        return
    count, different = yield [rows.count(), rows.derived("DISTINCT *").count()]
    copies = count - different
    if not copies or (not has_id and copies > count * _MOST_COPIES):
        return
    yield Trial(
        kind="repeated_rows",
        tried="dropping repeated rows",
        seen=f"{copies:,} of {counted(count, 'row')} of {source.name} repeat{'s' * (copies == 1)} "
        f"another in every column{f', {first.name} included' * has_id}.",
        otherwise="Without the repeats",
        line=block.line(source.node),
        codes=block.query.replacing((source.node, source.selecting("DISTINCT *"))),
        strong=has_id,
    )


def in_result(block: Block) -> Iterator[Inquiry]:
    if block.is_result and not block.is_aggregated and not block.select.args.get("distinct"):
        yield _listed_twice(block)


def _listed_twice(block: Block) -> Inquiry:
    query, wording, value = block.query, block.query.wording, block.query.subject.value
    if isinstance(value, list) and all(isinstance(each, str | int | float) for each in value):
        count, different = len(value), len(set(value))
    elif is_frame(value) and len(value) <= 100_000:
        count, different = len(value), len(value.astype(str).drop_duplicates())
    else:
        return
    if different == count or wording.counts_every_row:
        return
    listed, why = block.sources_in(*block.select.expressions), ""
    # A row's reference to a listed table says no more than that table's own key.
    if len(listed) > 1:
        plain = {
            f.source
            for e in block.select.expressions
            for f in block.fields_in(e)
            if not (f.column and f.column.refers_to)
        }
        listed = plain or listed
    if 0 < len(listed) < len(block.sources):
        rows, ids = block.numbered([each for each in block.sources if each in listed])
        joined, own = yield [rows.count(), rows.derived(f"DISTINCT {', '.join(ids)}").count()]
        others = " and ".join(each.name for each in block.sources if each not in listed)
        why = f", since the join gives one for each match in {others}" * (own < joined)
    if why or wording.wants_distinct or _asks_for_a_set(block):
        draft = query.draft()
        draft[block.select].set("distinct", exp.Distinct())
        yield Trial(
            kind="repeated_rows",
            cause="repeats in the result",
            tried="listing each row of the result once",
            seen=f"Only {different:,} of the result's {count:,} rows differ{why}.",
            otherwise="With each listed once",
            advice="If each should be listed once, select the distinct rows.",
            line=block.line(block.select),
            codes=draft.codes(),
            strong=wording.wants_distinct,
        )


def _asks_for_a_set(block: Block) -> bool:
    """Whether the question is "Which countries...?", and not about the country of each row."""
    wording, fields = (
        block.query.wording,
        [block.field(each.unalias()) for each in block.select.expressions],
    )
    if block.ordering or says(wording, "each|every") or not all(fields):
        return False
    if all(f and f.column and f.column.refers_to and is_identifier(f.name) for f in fields):
        return True
    nouns = "|".join(re.escape(entity_of(f.name)[:-1]) for f in fields if f and entity_of(f.name))
    return (
        bool(nouns)
        and len(fields) == 1
        and says(
            wording,
            rf"(which|what|list|show|find)( (are|all|the))*( \w+)? ({nouns})\w*s\b(?! of)(?! for)",
        )
    )
