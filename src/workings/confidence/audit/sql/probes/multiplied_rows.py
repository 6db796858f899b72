"""Joins that repeat a row, so that it is added up more than once."""

import dataclasses
import itertools
from collections.abc import Generator, Iterator
from typing import Any

from sqlglot import exp

from workings.confidence.audit.probe import Codes, Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Fact, Inquiry, Rows
from workings.confidence.audit.sql.sources import Field, Link, Source
from workings.confidence.audit.sql.trees import (
    ancestors,
    verbatim,
)
from workings.confidence.audit.vocabulary import (
    counted,
    have,
    words_of,
)
from workings.confidence.audit.words import mentions, says

_PER_UNIT = {"price", "cost", "rate", "fee", "charge", "weight", "duration"}


def multiplying_joins(block: Block) -> Iterator[Inquiry]:
    is_paired = any(
        s.table and not (block.links(s) or block.join_conditions(s)) for s in block.sources[1:]
    )
    if len(block.sources) < 2 or is_paired:  # tables that nothing links have a probe of their own
        return
    by_source: dict[Source, list[exp.Expr]] = {}
    for call in block.sums:
        amounts = [c for c in block.own(exp.Column, within=call) if not _is_in_a_test(c, call)]
        if len(used := block.sources_in(*amounts)) == 1:
            by_source.setdefault(used.pop(), []).append(call)
    for source in block.sources if block.sums or block.own(exp.Count) else ():
        links = block.links(source)
        if links and not any(
            _is_key(block, field) for k in links for field in (k.earlier, k.later)
        ):
            yield _repeated_key(block, links)
    for source, calls in by_source.items():
        if not _reaches_only_keys(block, source):
            yield _repeated_amounts(block, source, calls)


def _is_in_a_test(column: exp.Expr, call: exp.Expr) -> bool:
    within = itertools.takewhile(lambda each: each is not call, ancestors(column))
    return any(isinstance(each, exp.Predicate) for each in within)


def _is_key(block: Block, field: Field) -> bool:
    """Whether the database, or a GROUP BY, guarantees that the column's values are unique."""
    if inner := block.inner(field.source):
        return field.definition is not None and [field.definition[1]] == inner.group_keys
    column = field.column
    return bool(column and column.is_declared_key)


def _reaches_only_keys(block: Block, start: Source) -> bool:
    links = [link for source in block.sources for link in block.links(source)]
    reached = {start}
    for _ in block.sources:
        for link in links:
            for near, far in ((link.earlier, link.later), (link.later, link.earlier)):
                if near.source in reached and _is_key(block, far):
                    reached.add(far.source)
    return len(reached) == len(block.sources)


def _is_unique(block: Block, field: Field) -> Generator[list[Fact], Any, bool]:
    rows = block.rows_of([field.source])
    count, different = yield [rows.fact(f"COUNT({field.sql})"), rows.distinct(field.sql)]
    return bool(count == different)


def _is_likely_to_repeat(field: Field) -> bool:
    return not (field.column and field.column is field.column.table.key)


def _repeated_key(block: Block, links: list[Link]) -> Inquiry:
    """A table of prices or the like, in which a key that should be unique is not."""
    sides = [links[0].earlier.source, links[0].later.source]
    keys = {s: [k.side(s) for k in links if s in (k.earlier.source, k.later.source)] for s in sides}
    for field in sorted((k.side(s) for s in sides for k in links[:1]), key=_is_likely_to_repeat):
        if (yield from _is_unique(block, field)):
            return
    sizes = {}
    for source in sorted(sides, key=lambda each: (each.table and each.table.rows) or 0):
        listed = ", ".join(field.sql for field in keys[source])
        rows = block.filtered(source).where(*(f"{field.sql} IS NOT NULL" for field in keys[source]))
        groups = rows.derived("COUNT(*) AS n", f"GROUP BY {listed}")
        sizes[source] = yield [groups.fact("AVG(n)"), groups.count("n > 1"), groups.count()]
        if not sizes[source][1]:
            return
    lookup, main = sorted(sides, key=lambda source: sizes[source][0])
    numbered, (row,) = block.numbered([main])
    joined, own = yield [numbered.count(), numbered.distinct(row)]
    join = sides[1].join
    assert join
    if joined == own or (lookup.table is not None and lookup.table is main.table):
        return
    dates = (
        [block.field_of(lookup, c.name).sql for c in lookup.table.of_kind("date")]
        if lookup.table
        else []
    )
    order = f" ORDER BY {dates[0]} DESC NULLS LAST" if dates else ""
    partition = ", ".join(field.sql for field in keys[lookup])
    ranked = block.filtered(lookup).derived(
        f"*, row_number() OVER (PARTITION BY {partition}{order}) AS nth"
    )
    ranked = Rows(ranked.dialect, ranked.tables).where("nth = 1")
    _, repeated, different = sizes[lookup]
    name = " and ".join(field.name for field in keys[lookup])
    yield Trial(
        kind="join_multiplies_rows",
        tried="keeping one row for each key",
        seen=f"{repeated:,} of the {different:,} values of {name} {have(repeated)} several rows "
        f"in {lookup.name}, "
        f"so the join turns {counted(own, 'row')} of {main.name} into {joined:,}.",
        otherwise=f"With only the {'latest' if dates else 'first'} row for each",
        line=block.line(join),
        codes=block.query.replacing((lookup.node, f"({ranked.select('*')}) AS {lookup.alias}")),
        strong=True,
        cause="multiplied",
    )


def _repeated_amounts(block: Block, source: Source, calls: list[exp.Expr]) -> Inquiry:
    links = [link for each in block.sources for link in block.links(each)]
    is_simple = len(block.sources) == 2 and len(links) == 1  # this has a much quicker test
    if is_simple and (yield from _is_unique(block, links[0].other_side(source))):
        return
    rows, (row,) = block.numbered([source])
    keys = "".join(f", {block.sql(key)} AS k{n}" for n, key in enumerate(block.group_keys))
    rows = rows.where(f"{row} IS NOT NULL")
    joined, own = yield [rows.count(), rows.derived(f"DISTINCT {row}{keys}").count()]
    if joined == own:
        return
    others = [each for each in block.sources if each is not source]
    wording, names = block.query.wording, " and ".join(each.name for each in others)
    words = {word for field in block.fields_in(calls[0]) for word in words_of(field.name)}
    # A listed price is rightly added once for each sale, unless the question is about the list.
    is_list = not (source.table and source.table.of_kind("date"))
    is_price = is_list and isinstance(calls[0], exp.Sum) and not _PER_UNIT.isdisjoint(words)
    is_per_match = any(mentions(wording, each.name) for each in others)
    is_meant = is_price and (is_per_match or not mentions(wording, source.name))
    yield Trial(
        kind="join_multiplies_rows",
        tried="counting each row once",
        seen=f"The join to {names} turns {counted(own, 'row')} of {source.name} into {joined:,}, "
        f"so {block.words(calls[0])} counts some of them several times.",
        otherwise="With each counted once",
        line=block.line(next(each.join for each in (*others, source) if each.join)),
        codes=_filtering(block, source, links) or _once_each(block, source, calls),
        strong=not is_price,
        settled=is_meant or says(wording, "weighted|each time"),
        cause="multiplied",
    )


def _filtering(block: Block, source: Source, links: list[Link]) -> Codes | None:
    """The query with IN in place of its joins, where those only choose rows."""
    select, others = block.select, [each for each in block.sources if each is not source]
    shown = (*select.expressions, *block.group_keys, *block.ordering, select.args.get("having"))
    only_adds = len(block.aggregates) == len(block.sums)
    is_inner = all(each.is_inner_join for each in block.sources[1:])
    own = [link for link in links if source in (link.earlier.source, link.later.source)]
    if not (only_adds and is_inner and len(own) == 1):
        return None
    moved = [test for test in block.conditions if block.sources_in(test) - {source}]
    on = [t for each in block.sources for t in block.join_conditions(each) if t is not own[0].node]
    if block.sources_in(*filter(None, shown)) != {source} or source in block.sources_in(
        *on, *moved
    ):
        return None
    using = [link.sql for link in links if link.node is None and link is not own[0]]
    tests = (*using, *map(block.sql, (*on, *moved)))
    rows = Rows(block.query.dialect, ", ".join(each.sql for each in others), tests)
    draft = block.query.draft().remove(moved).replace(block.sources[0].node, source.sql)
    draft[select].set("joins", None)
    key, match = own[0].side(source), own[0].other_side(source)
    return draft.add_condition(select, f"{key.sql} IN ({rows.select(match.sql)})").codes()


def _once_each(block: Block, source: Source, calls: list[exp.Expr]) -> Codes:
    """The query over its joined rows, with each repeat of a row of `source` numbered."""
    rows, (row,) = block.numbered([source])
    draft = block.query.draft()
    names: dict[str, str] = {}
    shown = (
        *block.select.expressions,
        *(block.select.args.get(each) for each in ("group", "having", "order")),
    )
    for node in (c for part in shown if part for c in block.own(exp.Column, within=part)):
        if field := block.field(node):
            names.setdefault(
                field.sql, block.query.name(f"{field.source.node.alias_or_name}_{field.name}")
            )
            draft.replace(node, names[field.sql])
    for call in calls:
        draft[call].set("this", exp.case().when(verbatim("nth = 1"), draft[call].this))
    partition = ", ".join([row, *map(block.sql, block.group_keys)])
    columns = [
        *(f"{sql} AS {name}" for sql, name in names.items()),
        f"row_number() OVER (PARTITION BY {partition}) AS nth",
    ]
    for clause in ("joins", "where"):
        draft[block.select].set(clause, None)
    flat = dataclasses.replace(rows, with_clause="").derived(", ".join(columns))
    return draft.replace(block.sources[0].node, flat.tables).codes()
