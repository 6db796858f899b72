"""Counts of rows where things were meant, and groups that merge things of one name."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    is_aggregate,
)
from workings.confidence.audit.vocabulary import (
    counted,
    entity_of,
    have,
    named,
    words_of,
)
from workings.confidence.audit.words import counted_noun


def without_distinct(block: Block) -> Iterator[Inquiry]:
    query = block.query
    is_filtering = isinstance(block.select.parent, exp.Subquery) and isinstance(
        block.select.parent.parent, exp.Predicate
    )
    if query.wording.counts_every_row or is_filtering:
        return
    calls = [
        c
        for e in block.select.expressions
        for c in block.own(exp.Count, within=e)
        if is_aggregate(c)
    ]
    for call in calls if block.is_result or not block.group_keys else ():
        is_plain = block.field(call.this) or not call.find(exp.Column)
        field = _counted(block, call) if is_plain and len(calls) == 1 else None
        if field and not _is_grouped_by(block, field):
            yield _repeats(block, call, field)


def _is_grouped_by(block: Block, field: Field) -> bool:
    """By the column itself, or by one that a join makes equal to it."""
    pairs = [(k.earlier, k.later) for source in block.sources for k in block.links(source)]
    alike = {field, *(each for pair in pairs if field in pair for each in pair)}
    return not alike.isdisjoint(map(block.field, block.group_keys))


def _counted(block: Block, call: exp.Expr) -> Field | None:
    """The column that tells apart what the question counts, if that may be other than rows."""
    wording, own = block.query.wording, block.field(call.this)
    if own and wording.wants_distinct:
        return own
    if noun := counted_noun(wording):
        for source in (each for each in block.sources if entity_of(each.name) == noun):
            if key := source.table and source.table.key:
                return block.field_of(source, key.name) if len(block.sources) > 1 else None
            if len(words_of(source.name)) == 1:  # else it pairs two things, as PlaylistTrack does
                return None
        for source in block.sources:
            for name in source.outputs or ():
                field = block.field_of(source, name)
                is_amount = field.column and field.column.is_amount and not wording.wants_distinct
                if entity_of(field.name) == noun and not is_amount:
                    return field
    return None


def _repeats(block: Block, call: exp.Expr, field: Field) -> Inquiry:
    count, different = yield [
        block.rows.fact(f"COUNT({field.sql})"),
        block.rows.distinct(field.sql),
    ]
    if different < count:
        yield Trial(
            kind="count_without_distinct",
            tried=f"counting each {field.name} once",
            seen=f"{block.words(call)} counts {counted(count, 'row')}, which have "
            f"{counted(different, 'different value')} of {field}.",
            otherwise="Counting each once",
            line=block.line(call),
            codes=block.query.replacing((call, f"COUNT(DISTINCT {field.sql})")),
            strong=True,
            cause="multiplied",
        )


def of_no_match(block: Block) -> Iterator[Inquiry]:
    """After a left join, COUNT(*) gives 1 for a customer with no orders."""
    calls = [c for c in block.own(exp.Count) if is_aggregate(c) and not c.find(exp.Column)]
    if calls and len(block.sources) == 2 and block.sources[1].side == "LEFT":
        parent, child = block.sources
        for link in block.links(child)[:1]:
            is_child = link.later.column and link.later.column.refers_to is link.earlier.column
            is_counted = counted_noun(block.query.wording) != entity_of(parent.name)
            is_tested = any(test.find(exp.Is) for test in block.conditions)
            if (
                is_child
                and is_counted
                and not is_tested
                and block.sources_in(*block.group_keys) == {parent}
            ):
                yield _no_match(block, calls, link.later)


def _no_match(block: Block, calls: list[exp.Count], match: Field) -> Inquiry:
    (alone,) = yield [block.rows.count(f"{match.sql} IS NULL")]
    if alone:
        yield Trial(
            kind="count_of_no_match",
            tried="counting only the matches",
            seen=f"{counted(alone, 'row')} of {block.sources[0].name} {have(alone)} no match in "
            f"{match.source.name}, and {block.words(calls[0])} counts 1 for each.",
            otherwise="Counting only the matches",
            advice="After a left join, count a column of the joined table.",
            line=block.line(calls[0]),
            codes=block.query.replacing(*((call, f"COUNT({match.sql})") for call in calls)),
            strong=True,
        )


def namesakes(block: Block) -> Iterator[Inquiry]:
    fields = [block.field(key) for key in block.group_keys]
    for source in (
        block.sources if block.aggregates and len(block.sources) > 1 and all(fields) else ()
    ):
        own = [field for field in fields if field and field.source is source]
        key = source.table.key if source.table else None
        nouns = ("", "first", "last", "full", "given", "family", entity_of(source.name))
        is_name = all(
            words_of(f.name)[-1:] in (["name"], ["title"])
            and entity_of(f.name) in (*nouns, "title")
            for f in own
        )
        if own and key and is_name:
            yield _namesakes(block, own, block.field_of(source, key.name))


def _namesakes(block: Block, names: list[Field], key: Field) -> Inquiry:
    listed = ", ".join(name.sql for name in names)
    shared = block.rows.derived(
        f"MIN({names[0].sql}) AS v", f"GROUP BY {listed} HAVING COUNT(DISTINCT {key.sql}) > 1"
    )
    count, example = yield [shared.count(), shared.fact("MIN(v)")]
    if count and not block.select.args["group"].args.get("all"):
        yield Trial(
            kind="namesakes",
            tried=f"grouping by {key.name}",
            seen=f"{counted(count, 'name')} in {key.source.name}, such as {named([example])}, "
            f"belong{'s' * (count == 1)} to more than one {key.name}, and grouping by name adds "
            "those together.",
            otherwise="Kept apart",
            advice="Group by the key as well as the name, so that namesakes stay apart.",
            line=block.line(block.select.args["group"]),
            codes=block.query.draft().extend(block.select.args["group"], [key.sql]).codes(),
        )
