"""Averages of averages, and divisions that drop their remainder."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    ancestors,
)
from workings.confidence.audit.vocabulary import (
    counted,
)


def means_of_means(block: Block) -> Iterator[Inquiry]:
    for call in block.sums:
        field = block.field(call.this)
        if isinstance(call, exp.Avg) and field and field.definition:
            inner, made = block.query.block(field.definition[0]), field.definition[1]
            means = inner.own(exp.Avg, within=made)
            if inner is block.inner(field.source) and inner.group_keys and len(means) == 1:
                yield _mean_of_means(block, call, field, inner, means[0])


def _mean_of_means(
    block: Block, call: exp.Expr, field: Field, inner: Block, mean: exp.Expr
) -> Inquiry:
    size = f"COUNT({inner.sql(mean.this)})"
    sizes = inner.rows.derived(
        f"{size} AS n", f"GROUP BY {', '.join(map(inner.sql, inner.group_keys))}"
    )
    groups, least, most = yield [sizes.count(), sizes.fact("MIN(n)"), sizes.fact("MAX(n)")]
    if least == most:
        return
    weight = field.source.column("rows_in_group")
    draft = block.query.draft().extend(inner.select, [f"{size} AS rows_in_group"])
    draft.replace(call, f"(SUM({field.sql} * {weight}) / SUM({weight}))")
    yield Trial(
        kind="mean_of_means",
        tried="weighing each average by its rows",
        seen=f"This averages the averages of {groups:,} groups, which have from {least:,} to "
        f"{counted(most, 'row')} each.",
        otherwise="With every row weighing the same",
        line=block.line(call),
        codes=draft.codes(),
        settled=block.query.wording.wants_mean_of_means,
    )


def divisions(block: Block) -> Iterator[Inquiry]:
    query = block.query
    found: list[exp.Binary]
    if query.dialect == "duckdb":  # there only // drops the remainder, and is seldom a slip
        found = [*block.own(exp.IntDiv)] if query.wording.wants_ratio else []
    else:
        found = [each for each in block.own(exp.Div) if _may_be_whole(block, each)]
    # A division that makes bands, such as decades, is meant to drop it.
    banding = [*block.group_keys, *block.own(exp.Floor)]
    found = [d for d in found if not any(d == each for key in banding for each in key.walk())]
    if found := [each for each in found if not _makes_bands(each)]:
        yield _division(block, found)


def _makes_bands(division: exp.Expr) -> bool:
    outer = next((each for each in ancestors(division) if not isinstance(each, exp.Paren)), None)
    return isinstance(outer, exp.Mul) and division.expression in (outer.this, outer.expression)


def _may_be_whole(block: Block, node: exp.Expr) -> bool:
    """False where a node is plainly a decimal. In SQLite, any column but a REAL one may not be."""
    if isinstance(node, exp.Literal):
        return node.is_int
    if isinstance(node, exp.Cast):
        return node.to.is_type(*exp.DataType.INTEGER_TYPES)
    if field := block.field(node):
        if field.definition and not field.column:
            return _may_be_whole(block.query.block(field.definition[0]), field.definition[1])
        return field.kind != "decimal" or block.query.dialect == "sqlite"
    if isinstance(node, exp.Binary) and not isinstance(node, exp.Predicate):
        return _may_be_whole(block, node.this) and _may_be_whole(block, node.expression)
    if isinstance(node, exp.Paren | exp.Sum | exp.Min | exp.Max | exp.Nullif | exp.Neg):
        return _may_be_whole(block, node.this)
    return not isinstance(node, exp.Avg | exp.Round)


def _division(block: Block, divisions: list[exp.Binary]) -> Inquiry:
    draft = block.query.draft()
    for division in divisions:
        copy = draft[division]
        if isinstance(division, exp.IntDiv):
            copy.replace(exp.Div(this=copy.this, expression=copy.expression))
        else:
            copy.set("this", exp.Mul(this=exp.Literal.number("1.0"), expression=copy.this))
    yield Trial(
        kind="whole_number_division",
        tried="dividing as decimals",
        seen=f"{block.words(divisions[0])} divides whole numbers, and so drops the remainder.",
        otherwise="With the remainder",
        line=block.line(divisions[0]),
        codes=draft.codes(),
        strong=True,
        settled=block.query.wording.wants_whole_number,
    )
