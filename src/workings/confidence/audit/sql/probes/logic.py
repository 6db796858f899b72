"""Conditions that don't say what they seem to."""

import dataclasses
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    conjuncts,
    is_negative,
)
from workings.confidence.audit.vocabulary import (
    counted,
    have,
)
from workings.confidence.audit.words import says


def unbracketed(block: Block) -> Iterator[Inquiry]:
    """`a AND b = 1 OR b = 2`, where `a AND (b = 1 OR b = 2)` is the likelier meaning."""
    for either in block.own(exp.Or):
        for both, alone in ((either.this, either.expression), (either.expression, either.this)):
            if isinstance(both, exp.And) and not alone.find(exp.And):
                tests = conjuncts(both)
                near = tests.pop(-1 if both is either.this else 0)
                columns = set(block.fields_in(alone))
                if columns == set(block.fields_in(near)):
                    yield _regrouped(block, either, tests, near, alone)


def _regrouped(
    block: Block, either: exp.Expr, shared: list[exp.Expr], near: exp.Expr, alone: exp.Expr
) -> Inquiry:
    common = " AND ".join(
        f"({block.sql(t)})" if isinstance(t, exp.Or) else block.sql(t) for t in shared
    )
    yield Trial(
        kind="and_before_or",
        tried="bracketing the OR",
        seen=f"AND binds before OR, so rows with {block.words(alone)} count whether or not "
        f"{' and '.join(map(block.words, shared))}.",
        otherwise="With brackets round the OR",
        advice="Put brackets round the alternatives that the other conditions apply to.",
        line=block.line(either),
        codes=block.query.replacing(
            (either, f"({common} AND ({block.sql(near)} OR {block.sql(alone)}))")
        ),
        strong=True,
    )


def negations_over_joins(block: Block) -> Iterator[Inquiry]:
    """ "Customers with no cancelled order", written as "with an order that is not cancelled"."""
    wording = block.query.wording
    is_universal = says(
        wording,
        r"never|none|no|without|(not|\w+n't)( \w+){0,2} (any|have|had|own|ever)"
        r"|(do|does|did|have|has)( not|n't)|except( for)?( \w+){1,2} (having|with|that|who)",
    )
    listed = block.sources_in(*block.select.expressions)
    for condition in block.conditions if is_universal else ():
        tests = list(condition.flatten()) if isinstance(condition, exp.Or) else [condition]
        negative = [test for test in tests if is_negative(test) and not test.find(exp.Query)]
        used = block.sources_in(condition)
        if len(negative) != 1 or len(used) != 1 or not listed or used & listed:
            continue
        (many,) = used
        links = [
            k
            for s in block.sources
            for k in block.links(s)
            if many in (k.earlier.source, k.later.source)
        ]
        for link in links:
            owner = link.other_side(many)
            if owner.source in listed:
                yield _negation(block, negative[0], link.side(many), owner)


def _negation(block: Block, test: exp.Expr, reference: Field, owner: Field) -> Inquiry:
    rows, sql = block.rows_of([reference.source]), block.sql(test)
    both = f"COUNT(CASE WHEN {sql} THEN 1 END) > 0 AND COUNT(CASE WHEN NOT ({sql}) THEN 1 END) > 0"
    (mixed,) = yield [
        rows.derived(reference.sql, f"GROUP BY {reference.sql} HAVING {both}").count()
    ]
    if mixed:
        excluded = dataclasses.replace(rows, with_clause="").where(
            f"NOT ({sql})", f"{reference.sql} IS NOT NULL"
        )
        yield Trial(
            kind="negation_over_join",
            tried="excluding those with any such row",
            seen=f"{counted(mixed, 'row')} of {owner.source.name} {have(mixed)} both rows in "
            f"{reference.source.name} that pass {block.words(test)} and rows that don't, and one "
            "that passes is enough.",
            otherwise="Without those",
            advice="To find those with no such row at all, use NOT EXISTS.",
            line=block.line(test),
            codes=block.query.draft()
            .add_condition(block.select, f"{owner.sql} NOT IN ({excluded.select(reference.sql)})")
            .codes(),
            strong=True,
        )
