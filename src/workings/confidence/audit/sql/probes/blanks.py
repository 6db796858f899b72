"""Blanks that drop out unnoticed: in comparisons, in arithmetic and among groups."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    ancestors,
    has_aggregate,
    negation_of,
)
from workings.confidence.audit.vocabulary import (
    counted,
    have,
    is_optional_amount,
)
from workings.confidence.audit.words import says


def in_comparisons(block: Block) -> Iterator[Inquiry]:
    for test in block.own(exp.NEQ, exp.EQ, exp.In, exp.Like, exp.ILike):
        whole, inner = negation_of(test), test.args.get("query")
        if isinstance(test, exp.EQ | exp.NEQ) and isinstance(test.expression, exp.Null):
            yield _equals_null(block, test)
        elif whole and inner and isinstance(inner.unnest(), exp.Select):
            yield _not_in(block, test, block.query.block(inner.unnest()))
        elif (
            whole
            and not block.fields_in(test.expression or exp.Null())
            and (field := _only_field(block, test.this))
        ):
            is_blank_test = (
                test.expression is not None
                and test.expression.name == ""
                and test.expression.is_string
            )
            if (
                _may_be_blank(block, field)
                and not is_blank_test
                and not test.this.find(exp.Coalesce)
            ):
                yield _unequal(block, whole, field)
    for key in block.ordering[:1] if block.limit else ():
        field = block.field(block.meaning(key.this))
        if field and key.args.get("nulls_first") and _may_be_blank(block, field):
            yield _sorted_first(block, field)


def _only_field(block: Block, node: exp.Expr) -> Field | None:
    fields = block.fields_in(node)
    return fields[0] if len(fields) == 1 and not has_aggregate(node) else None


def _may_be_blank(block: Block, field: Field) -> bool:
    """False too where the query tests the column for blanks, and so has thought of them."""
    is_tested = any(field == block.field(each.this) for each in block.own(exp.Is))
    can_be = field.column is None or field.column.may_be_blank or field.source.side == "LEFT"
    return can_be and not is_tested


def _equals_null(block: Block, test: exp.Expr) -> Inquiry:
    mended = f"{block.sql(test.this)} IS {'NOT ' * isinstance(test, exp.NEQ)}NULL"
    yield Trial(
        kind="blanks_in_comparison",
        tried="testing for blanks with IS NULL",
        seen=f"{block.words(test)} is never true, whatever the row holds.",
        otherwise="With IS in its place",
        line=block.line(test),
        codes=block.query.replacing((test, mended)),
        strong=True,
        cause=block.cause(test),
    )


def _not_in(block: Block, test: exp.Expr, inner: Block) -> Inquiry:
    field = inner.field(inner.select.expressions[0].unalias())
    if not field or not _may_be_blank(inner, field):
        return
    (blanks,) = yield [inner.rows.count(f"{field.sql} IS NULL")]
    if blanks:
        yield Trial(
            kind="blanks_in_comparison",
            tried="leaving blanks out of the list for NOT IN",
            seen=f"{counted(blanks, 'row')} of {field.source.name} {have(blanks)} no {field.name}, "
            "and NOT IN is never true of a list with a blank in it.",
            otherwise="With the blanks left out of the list",
            line=block.line(test),
            codes=block.query.draft()
            .add_condition(inner.select, f"{field.sql} IS NOT NULL")
            .codes(),
            strong=True,
            cause=block.cause(test),
        )


def _unequal(block: Block, test: exp.Expr, field: Field) -> Inquiry:
    rows = block.rows_of(block.sources if field.source.side else [field.source])
    blanks, count = yield [rows.count(f"{field.sql} IS NULL"), rows.count()]
    if blanks:
        yield Trial(
            kind="blanks_in_comparison",
            tried="counting blanks as unequal",
            seen=f"{blanks:,} of {counted(count, 'row')} of {field.source.name} {have(blanks)} no "
            f"{field.name}, and {block.words(test)} is not true of a blank.",
            otherwise="With those rows",
            line=block.line(test),
            codes=block.query.replacing((test, f"({block.sql(test)} OR {field.sql} IS NULL)")),
            settled=block.query.wording.settles_blanks,
        )


def _sorted_first(block: Block, field: Field) -> Inquiry:
    (blanks,) = yield [block.rows.count(f"{field.sql} IS NULL")]
    if blanks:
        yield Trial(
            kind="blanks_in_comparison",
            tried="leaving blanks out of the ranking",
            seen=f"{counted(blanks, 'row')} {have(blanks)} no {field.name}, and blanks are sorted "
            "first.",
            otherwise="Without them",
            advice="Leave out the blanks before ranking, or sort them last.",
            line=block.line(block.ordering[0]),
            codes=block.query.draft()
            .add_condition(block.select, f"{field.sql} IS NOT NULL")
            .codes(),
            strong=True,
            cause="ranking",
        )


def in_arithmetic(block: Block) -> Iterator[Inquiry]:
    terms: dict[Field, list[exp.Expr]] = {}
    for node in block.own(exp.Column):
        field = block.field(node)
        is_term = isinstance(_sum_around(node), exp.Add | exp.Sub)
        is_term = is_term and not node.find_ancestor(exp.Coalesce)
        if field and is_term and field.kind not in ("date", "text") and _may_be_blank(block, field):
            terms.setdefault(field, []).append(node)
    for field, nodes in terms.items():
        yield _blank_term(block, field, nodes)
    for call in block.sums:
        field = block.field(call.this)
        if (
            isinstance(call, exp.Avg)
            and field
            and is_optional_amount(field.name)
            and _may_be_blank(block, field)
        ):
            yield _blank_term(block, field, [call.this])


def _sum_around(node: exp.Expr) -> exp.Expr | None:
    """What a column's product, or the column itself, is a part of."""
    return next(
        (each for each in ancestors(node) if not isinstance(each, exp.Mul | exp.Paren)), None
    )


def _blank_term(block: Block, field: Field, nodes: list[exp.Expr]) -> Inquiry:
    blanks, count = yield [block.rows.count(f"{field.sql} IS NULL"), block.rows.count()]
    if not blanks:
        return
    outer = _sum_around(nodes[0])
    assert outer
    is_mean, is_added = isinstance(outer, exp.Avg), bool(nodes[0].find_ancestor(exp.Sum))
    means_zero = is_optional_amount(field.name) or field.source.side == "LEFT"
    effect = (
        "the average leaves them out" if is_mean else f"for those {block.words(outer)} is blank too"
    )
    yield Trial(
        kind="blanks_in_arithmetic",
        tried="taking blanks as 0",
        seen=f"{blanks:,} of {counted(count, 'row')} {have(blanks)} no {field.name}, and {effect}.",
        otherwise="With a blank taken as 0",
        line=block.line(outer),
        codes=block.query.replacing(*((node, f"COALESCE({field.sql}, 0)") for node in nodes)),
        strong=means_zero and not is_mean,
        settled=block.query.wording.settles_blanks or not (means_zero or is_added),
    )


def in_groups(block: Block) -> Iterator[Inquiry]:
    keys = list(filter(None, map(block.field, block.group_keys)))
    # A share's whole is made of the groups: by a later step, or beside a sum of one group.
    wholes = [field for call in block.aggregates for field in _tested_in(block, call)]
    if not block.is_result or block.own(exp.Window):
        wholes += keys
    for test in block.conditions:
        found = test.find(exp.Is)
        field = block.field(found.this) if found and negation_of(found) is test else None
        if field and field in wholes and block.aggregates:
            yield _group_left_out(block, field, [test])
    for field in keys if block.limit == 1 and block.ordering else ():
        if _may_be_blank(block, field):
            yield _group_of_blanks(block, field)


def _tested_in(block: Block, call: exp.Expr) -> list[Field]:
    whole = call.parent if isinstance(call.parent, exp.Filter) else call
    return [field for test in whole.find_all(exp.EQ, exp.In) for field in block.fields_in(test)]


def _group_left_out(block: Block, field: Field, tests: list[exp.Expr]) -> Inquiry:
    rows = block.rows_of(block.sources, (t for t in block.conditions if t not in tests))
    blanks, count = yield [rows.count(f"{field.sql} IS NULL"), rows.count()]
    if blanks and says(block.query.wording, r"percent\w*|share|proportion|fraction|total|overall"):
        yield Trial(
            kind="blanks_in_groups",
            tried="keeping the rows that belong to no group",
            seen=f"{blanks:,} of {counted(count, 'row')} {have(blanks)} no {field.name}, and are "
            "left out before the groups are added up.",
            otherwise="With them",
            line=block.line(tests[0]),
            codes=block.query.draft().remove(tests).codes(),
            settled=block.query.wording.settles_blanks,
        )


def _group_of_blanks(block: Block, field: Field) -> Inquiry:
    (blanks,) = yield [block.rows.count(f"{field.sql} IS NULL")]
    if blanks:
        yield Trial(
            kind="blanks_in_groups",
            tried="leaving out the group of blanks",
            seen=f"{counted(blanks, 'row')} {have(blanks)} no {field.name}, and are ranked as a "
            "group.",
            otherwise="Without them",
            advice="If a blank is no group, leave those rows out before ranking.",
            line=block.line(block.select.args["group"]),
            codes=block.query.draft()
            .add_condition(block.select, f"{field.sql} IS NOT NULL")
            .codes(),
            strong=True,
            cause="ranking",
        )
