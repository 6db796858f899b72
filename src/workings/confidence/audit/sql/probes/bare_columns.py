"""A column beside GROUP BY that varies within a group. SQLite takes it from any one row."""

import dataclasses
import itertools
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    ancestors,
    conjuncts,
    is_aggregate,
)
from workings.confidence.audit.vocabulary import (
    counted,
    named,
)


def beside_groups(block: Block) -> Iterator[Inquiry]:
    if not block.is_aggregated:
        return
    bare: dict[Field, list[exp.Expr]] = {}
    shown = (
        *block.select.expressions,
        *block.ordering,
        *conjuncts(block.select.args.get("having")),
    )
    for node in (column for part in shown for column in block.own(exp.Column, within=part)):
        field = block.field(node)
        if field and not (isinstance(node.parent, exp.Ordered) and block.meaning(node) is not node):
            if isinstance(node.parent, exp.AnyValue) and not node.find_ancestor(exp.Order):
                bare.setdefault(field, []).append(node.parent)
            elif block.query.dialect == "sqlite" and not _is_settled(block, node, field):
                bare.setdefault(field, []).append(node)
    extremes = [each for each in block.aggregates if isinstance(each, exp.Min | exp.Max)]
    # Beside one MIN or MAX, SQLite takes the row that has that value.
    if bare and not (
        block.query.dialect == "sqlite" and len({block.sql(e) for e in extremes}) == 1
    ):
        yield _examine(block, bare)
    elif bare and not block.group_keys:
        yield _shared_extreme(block, extremes[0], next(iter(bare)))


def _is_settled(block: Block, node: exp.Expr, field: Field) -> bool:
    within = [node, *itertools.takewhile(lambda each: each is not block.select, ancestors(node))]
    keys = [block.field(key) for key in block.group_keys]
    is_by_key = any(
        k and k.source is field.source and k.column and k.column.is_declared_key and k.source.table
        for k in keys
    )
    is_aggregated = any(is_aggregate(each) or isinstance(each, exp.Filter) for each in within)
    return (
        is_aggregated
        or is_by_key
        or field in keys
        or any(each in block.group_keys for each in within)
    )


def _examine(block: Block, bare: dict[Field, list[exp.Expr]]) -> Inquiry:
    keys = ", ".join(map(block.sql, block.group_keys))
    counts = ", ".join(f"COUNT(DISTINCT {field.sql}) AS n{n}" for n, field in enumerate(bare))
    groups = block.rows.derived(counts, keys and f"GROUP BY {keys}")
    count, *varying = yield [groups.count(), *(groups.count(f"n{n} > 1") for n in range(len(bare)))]
    for (field, nodes), mixed in zip(bare.items(), varying, strict=True):
        where = f"in {mixed:,} of {counted(count, 'group')}" if keys else "among the rows"
        for pick in ("MAX", "MIN") if mixed else ():
            yield Trial(
                kind="bare_column",
                tried="",
                seen=f"{field.name} is neither grouped by nor aggregated, and has several values "
                f"{where}. The database takes any one.",
                otherwise="With another",
                line=block.line(nodes[0]),
                codes=block.query.replacing(*((node, f"{pick}({field.sql})") for node in nodes)),
                strong=True,
            )


def _shared_extreme(block: Block, extreme: exp.Expr, field: Field) -> Inquiry:
    best = dataclasses.replace(block.rows, with_clause="").select(block.sql(extreme))
    condition = f"{block.sql(extreme.this)} = ({best})"
    (tied,) = yield [block.rows.where(condition).texts(field.sql)]
    if len(tied) > 1:
        yield Trial(
            kind="tie",
            tried="",
            seen=f"Several rows share {block.words(extreme)}, and the database takes {field.name} "
            f"from any one: it could be {named(tied)}.",
            line=block.line(extreme),
            settled=block.query.wording.settles_order,
        )
