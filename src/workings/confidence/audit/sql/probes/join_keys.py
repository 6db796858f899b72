"""Joins on columns that don't refer to each other, or on none."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field, Link, Source
from workings.confidence.audit.vocabulary import (
    counted,
    entity_of,
    is_identifier,
)
from workings.confidence.audit.words import says

_LEAST_OVERLAP = 0.1


def wrong_keys(block: Block) -> Iterator[Inquiry]:
    for source in block.sources:
        links = block.links(source)
        if not any(_is_sound(link.earlier, link.later) for link in links):
            yield from (_joined(block, link) for link in links[:1])
    for test in block.own(exp.In, exp.EQ):
        subquery = test.args.get("query") or test.expression
        field, inner = block.field(test.this), subquery and subquery.unnest()
        if field and isinstance(inner, exp.Select):
            yield _in_subquery(block, test, field, block.query.block(inner))


def _is_sound(one: Field, other: Field) -> bool:
    return not (one.column and other.column) or one.column.root is other.column.root


def _contradicts_references(query: Query, one: Column, other: Column) -> bool:
    """Whether the tables' references, declared or by name, say that these are different things."""
    if one.root is other.root:
        return False
    is_key = [bool(c.refers_to or c.is_referred_to or c is c.table.key) for c in (one, other)]
    is_same_name = one.name.lower() == other.name.lower()
    path = query.catalog.path(one.table, other.table)
    if all(is_key):
        return bool(path) and not (is_same_name and entity_of(one.name))
    # A key matched with a plain column may be a reference that nobody declared.
    is_declared = len(path) == 1 and any(column.is_declared for column in path[0])
    return (
        any(is_key)
        and is_declared
        and not is_same_name
        and not all(is_identifier(c.name) for c in (one, other))
    )


def _joined(block: Block, link: Link) -> Inquiry:
    query, one, other = block.query, link.earlier, link.later
    assert one.column and other.column and other.source.join
    seen = f"The join matches {one} with {other}"
    if _contradicts_references(query, one.column, other.column):
        seen += f", though {_roles(one.column, other.column)}."
    else:
        counts = yield [*_overlap(block, one, other), *_overlap(block, other, one)]
        shared, own, _, others = counts
        if not (own and others) or shared >= _LEAST_OVERLAP * min(own, others):
            return
        seen += f", which have {shared or 'none'} of their {own:,} and {others:,} values in common."
    trial = Trial(
        kind="wrong_join_key",
        tried="joining by the tables' references",
        seen=seen,
        line=block.line(other.source.join),
        strong=True,
        cause=block.cause(other.source.join),
    )
    mended = link.node and _by_references(block, one.source, other.source)
    if link.node and mended:
        otherwise, sql = mended
        trial = dataclasses.replace(
            trial, otherwise=otherwise, codes=query.replacing((link.node, sql))
        )
    yield trial


def _overlap(block: Block, one: Field, other: Field) -> Any:
    """How many of one column's values the other has, and how many there are."""
    values = block.rows_of([one.source]).derived(f"DISTINCT {one.sql} AS v")
    others = block.rows_of([other.source]).select(other.sql)
    return [values.count(f"v IN ({others})"), values.fact("COUNT(v)")]


def _roles(one: Column, other: Column) -> str:
    said = (
        f"{c.name} refers to {c.refers_to}"
        if c.refers_to
        else f"{c.name} identifies a row of {c.table.name}"
        for c in (one, other)
        if c.refers_to or c.is_referred_to or c is c.table.key
    )
    return " and ".join(said)


def _by_references(block: Block, one: Source, other: Source) -> tuple[str, str] | None:
    """The condition that follows the tables' references, after the words that introduce it."""
    query = block.query
    path = query.catalog.path(one.table, other.table) if one.table and other.table else []
    if not path:
        return None
    start, end = block.field_of(one, path[0][0].name), block.field_of(other, path[-1][1].name)
    if len(path) == 1:
        return f"Joined on {start} = {end}", f"{start.sql} = {end.sql}"

    def name(column: Column) -> str:
        return f"{column.table.sql}.{query.name(column.name)}"

    joins = "".join(
        f" JOIN {far.table.sql} ON {name(near)} = {name(far)}" for near, far in path[1:-1]
    )
    pairs = f"SELECT {name(path[0][1])}, {name(path[-1][0])} FROM {path[0][1].table.sql}{joins}"
    through = " and ".join(far.table.name for _, far in path[:-1])
    return f"Joined through {through}", f"({start.sql}, {end.sql}) IN ({pairs})"


def _in_subquery(block: Block, test: exp.Expr, field: Field, inner: Block) -> Inquiry:
    selected = inner.select.expressions[0].unalias()
    other, owner = (
        inner.field(selected),
        isinstance(selected, exp.Column) and block.query.owner(selected),
    )
    tables = " or ".join(source.name for source in inner.sources)
    if not other and owner and tables:
        seen = (
            f"There is no {selected.name} in {tables}, so the subquery gives back the outer row's "
            "own, and tests nothing."
        )
    elif (
        other
        and other.column
        and field.column
        and _contradicts_references(block.query, field.column, other.column)
    ):
        seen = (
            f"The query looks for {field} among the values of {other}, though "
            f"{_roles(field.column, other.column)}."
        )
    else:
        return
    yield Trial(
        kind="wrong_join_key",
        tried="",
        seen=seen,
        line=block.line(test),
        strong=True,
        cause=block.cause(test),
    )


def cross_joins(block: Block) -> Iterator[Inquiry]:
    tests = [*block.conditions, *(t for s in block.sources for t in block.join_conditions(s))]
    related = {s for test in tests if len(used := block.sources_in(test)) > 1 for s in used}
    related |= {
        f.source for s in block.sources for k in block.links(s) for f in (k.earlier, k.later)
    }
    is_meant = says(block.query.wording, r"combinations?|pairs?|possible")
    for n, source in enumerate(block.sources[1:], 1):
        earlier = [each for each in block.sources[:n] if each.table]
        is_loose = source not in related or (n == 1 and block.sources[0] not in related)
        if (
            is_loose
            and source.table
            and earlier
            and not is_meant
            and not any(s.side for s in block.sources)
        ):
            yield _paired(block, earlier, source)


def _paired(block: Block, earlier: list[Source], source: Source) -> Inquiry:
    assert source.join
    mends = ((each, _by_references(block, each, source)) for each in reversed(earlier))
    other, mended = next((each for each in mends if each[1]), (earlier[-1], None))
    theirs, own = yield [block.filtered(other).count(), block.filtered(source).count()]
    if mended or (own > 1 and theirs > 1):
        yield Trial(
            kind="cross_join",
            tried="joining by the tables' references",
            seen=f"No condition links {source.name} to {other.name}, so each of "
            f"{counted(theirs, 'row')} is paired with each of {own:,}.",
            otherwise=mended[0] if mended else "",
            advice="Join the tables on the columns that refer to each other.",
            line=block.line(source.join),
            codes=block.query.draft().add_condition(block.select, mended[1]).codes()
            if mended
            else None,
            strong=bool(mended),
            cause=block.cause(source.join),
        )
