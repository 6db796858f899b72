"""Both, either and neither: sets of things that are combined in another way than was asked."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column, Table
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.vocabulary import (
    counted,
    have,
)
from workings.confidence.audit.words import says, terms_of
from workings.core.values import is_frame

_CLAUSE = re.compile(
    r"(?<=\w) (that|who|which|whose|where|with|without|having|except|not|do|does|did|have|has|had"
    r"|never|are not|is not)\b"
)


def either_for_both(block: Block) -> Iterator[Inquiry]:
    """ "Bought both bolts and nuts", written as "bought either"."""
    query = block.query
    is_plain = not (block.is_aggregated or block.limit or block.ordering or block.select.ctes)
    if not (block.is_whole_answer and is_plain) or says(query.wording, "or|either"):
        return
    for test in block.conditions if says(query.wording, r"\w+ \w+ \w+ both") else ():
        sides = [block.sql(each) for each in test.flatten()] if isinstance(test, exp.Or) else []
        if isinstance(test, exp.In):
            sides = [f"{block.sql(test.this)} = {block.sql(each)}" for each in test.expressions]
        tested = set(block.fields_in(test))
        shown = {field for each in block.select.expressions for field in block.fields_in(each)}
        # The rows of "sales in both zones" are each in one; only what has many rows can have both.
        is_owned = block.select.args.get("distinct") or {f.source for f in shown}.isdisjoint(
            f.source for f in tested
        )
        if len(sides) == 2 and len(tested) == 1 and is_owned and not tested & shown:
            yield _both(block, test, sides)


def _both(block: Block, test: exp.Expr, sides: list[str]) -> Inquiry:
    query = block.query
    arms = (query.sql(query.draft().replace(test, side)[block.select]) for side in sides)
    yield Trial(
        kind="either_for_both",
        tried="requiring both",
        seen=f'The question says "both", and either is enough for {block.words(test)}.',
        otherwise="With both required",
        advice="To require both, intersect the rows that have each.",
        line=block.line(test),
        codes=query.replacing((block.select, " INTERSECT ".join(arms))),
        matters=lambda other: not is_frame(other) or len(other) > 0,
    )


def other_levels(block: Block) -> Iterator[Inquiry]:
    """Things are excluded by a value that they share, or a value is excluded thing by thing."""
    query, parent = block.query, block.select.parent
    fields = [block.field(each.unalias()) for each in block.select.expressions]
    shown = [field for field in fields if field]
    if len(shown) < len(fields) or len({f.source for f in shown}) != 1 or block.is_aggregated:
        return
    source = shown[0].source
    key = source.table.key if source.table else None
    if not key or not query.stands_alone or any(field.column is key for field in shown):
        return
    subject = _subject(query, key.table, shown)
    if subject == "rows" and isinstance(parent, exp.Except) and parent is query.result:
        if parent.this is block.select and isinstance(parent.expression, exp.Select):
            yield _by_key(block, query.block(parent.expression), shown, key)
    elif subject == "values" and block.is_result and len(block.sources) == 1:
        excluding = [t for t in block.conditions if isinstance(t, exp.Not) and t.find(exp.Query)]
        if len(excluding) == len(block.conditions) == 1:
            yield _by_value(block, shown[0])


def _subject(query: Query, table: Table, shown: list[Field]) -> str | None:
    """Whether the question's condition is on the table's `rows`, or on the shown `values`."""
    clause = _CLAUSE.search(query.wording.text)
    last = terms_of(query.wording.text[: clause.start()])[-2:] if clause else []
    last = [term for term in last if term not in ("are", "is")][-1:]
    if says(query.wording, r"(which|what) \w+(s'|'s)"):  # "Which towns' shops...?" may be either
        return None
    if last and "".join(terms_of(table.name)).endswith(last[0]):
        return "rows"
    return (
        "values" if len(shown) == 1 and last == terms_of(shown[0].name)[-1:] != ["name"] else None
    )


def _by_key(block: Block, other: Block, shown: list[Field], key: Column) -> Inquiry:
    query = block.query
    theirs = [other.field(each.unalias()) for each in other.select.expressions]
    if [f and f.column for f in theirs] != [f.column for f in shown] or other.is_aggregated:
        return
    assert theirs[0] and block.select.parent
    own, match = (
        block.field_of(shown[0].source, key.name),
        other.field_of(theirs[0].source, key.name),
    )
    excluded = other.rows.where(f"{match.sql} IS NOT NULL").select(match.sql)
    listed = ", ".join(field.sql for field in shown)
    kept = block.rows.where(f"{own.sql} NOT IN ({excluded})")
    values, things = yield [
        block.rows.derived(f"DISTINCT {listed}").count(),
        block.rows.distinct(own.sql),
    ]
    if values < things and not any(
        block.select.parent.args.get(c) for c in ("order", "limit", "with_")
    ):
        names = " and ".join(field.name for field in shown)
        yield Trial(
            kind="wrong_level",
            tried=f"excluding by {key.name}",
            seen=f"EXCEPT goes by {names}, and {counted(things, 'row')} of {key.table.name} have "
            f"only {counted(values, 'different value')} of that.",
            otherwise=f"Going by {key.name}",
            advice="Exclude by the key, so that things which share a value stay apart.",
            line=block.line(block.select.parent),
            codes=query.replacing((block.select.parent, kept.select(listed))),
        )


def _by_value(block: Block, field: Field) -> Inquiry:
    query, test = block.query, block.conditions[0]
    failing = block.rows_of(block.sources, [test.this]).where(f"{field.sql} IS NOT NULL")
    is_mixed = f"{field.sql} IN ({failing.select(field.sql)})"
    (mixed,) = yield [block.rows.where(is_mixed).distinct(field.sql)]
    if mixed:
        yield Trial(
            kind="wrong_level",
            tried=f"excluding by {field.name}",
            seen=f"The query excludes single rows of {field.source.name}, and "
            f"{counted(mixed, 'value')} of {field.name} in the result also {have(mixed)} a row "
            "that is excluded.",
            otherwise="Without those",
            advice="To leave out every value that has such a row, exclude by the value itself.",
            line=block.line(test),
            codes=query.draft().add_condition(block.select, f"NOT {is_mixed}").codes(),
        )
