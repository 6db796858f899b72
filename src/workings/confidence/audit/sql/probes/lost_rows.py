"""Joins that drop the rows for which they find no match."""

import dataclasses
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Codes, Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry, Rows
from workings.confidence.audit.sql.sources import Field, Link, Source
from workings.confidence.audit.sql.stages import as_left_join
from workings.confidence.audit.sql.trees import (
    is_negative,
    verbatim,
)
from workings.confidence.audit.vocabulary import (
    counted,
    have,
    words_of,
)
from workings.confidence.audit.words import says

_FEW = 0.05


def losing_joins(block: Block) -> Iterator[Inquiry]:
    for source in block.sources:
        links = block.links(source)
        if not links or len({link.earlier.source for link in links}) > 1:
            continue
        if source.is_inner_join:
            yield _unmatched(block, links, links[0].earlier.source, source)
            yield _unmatched(block, links, source, links[0].earlier.source)
        elif source.side == "LEFT":
            tests = [t for t in block.conditions if block.sources_in(t) == {source}]
            if tests and block.group_keys and not any(t.find(exp.Is, exp.Coalesce) for t in tests):
                yield _undone_left_join(block, source, tests)


def _unmatched(block: Block, links: list[Link], own: Source, other: Source) -> Inquiry:
    """The rows of `own` that have no match in `other`."""
    key, match = links[0].side(own), links[0].side(other)
    role = _role(block, key, match)
    if role is None or _is_a_selection(block.inner(other)):
        return
    joined = f"LEFT JOIN {other.sql} ON {' AND '.join(link.sql for link in links)}"
    if other.join and own is block.sources[0] and len(block.join_conditions(other)) <= len(links):
        joined = as_left_join(block, other.join)  # as the lineage writes it, to share its scan
    rows = dataclasses.replace(block.filtered(own), tables=f"{own.sql} {joined}")
    lost, blanks, count = yield [
        rows.count(f"{match.sql} IS NULL"),
        rows.count(f"{key.sql} IS NULL"),
        block.filtered(own).count(),
    ]
    shown = block.sources_in(*block.select.expressions, *block.group_keys)
    only_filters = other not in shown | block.sources_in(*block.conditions)
    if lost in (0, count) or (lost == blanks and not block.aggregates):
        return
    is_added = own in block.sources_in(*block.sums)
    # A join that drops so many is there to pick rows, unless nobody asked for such a choice.
    picks = only_filters and role != "parent" and lost > count * (0.5 if role == "child" else 0.2)
    is_named = any(word[:5] in block.query.wording.text for word in words_of(other.name))
    if picks and (is_named or not is_added):
        return
    join = links[0].later.source.join
    assert join
    seen = (
        f"{lost:,} of {counted(count, 'row')} of {own.name} {have(lost)} no match in "
        f"{other.name}, and the join drops them."
    )
    if key.kind == match.kind == "text" and role != "parent":
        yield from _misspelt_keys(block, rows, links[0], other, seen)
    # In a list of what other tables name, a few such rows would only add a line with no name.
    is_listed = (
        block.is_result
        and own not in (block.sources_in(*block.group_keys) or shown)
        and bool(block.group_keys or not block.aggregates)
    )
    is_minor = not is_added and lost < count * _FEW
    is_ranked = bool(block.limit and block.group_keys)  # and such a line is not in the running
    yield Trial(
        kind="join_loses_rows",
        tried="keeping the rows that have no match",
        seen=seen,
        otherwise="With them",
        line=block.line(join),
        codes=_keeping(block, join, match, counts_matches=role == "parent"),
        strong=is_added and role == "child" and lost < count / 2 and not block.group_keys,
        settled=is_listed and role != "parent" and (is_ranked or is_minor),
        cause=block.cause(join),
    )


def _role(block: Block, key: Field, match: Field) -> str | None:
    """Why a source's rows might be wanted even with no match. None if they would not be."""
    if key.column and match.column:
        if key.column.refers_to is match.column:
            return "child"
        if match.column.refers_to is key.column:
            return "parent" if _wants_those_with_none(block, key.source, match.source) else None
        if key.column.root is match.column.root:
            return None
    is_main = key.source is block.sources[0] or key.source in block.sources_in(*block.sums)
    return "main" if is_main else None


def _is_a_selection(inner: Block | None) -> bool:
    """A join to chosen rows is meant to drop the others."""
    return bool(inner and (inner.conditions or inner.limit or inner.select.args.get("having")))


def _misspelt_keys(block: Block, rows: Rows, link: Link, other: Source, seen: str) -> Inquiry:
    key, match = link.other_side(other), link.side(other)
    folded = [f"LOWER(TRIM(CAST({field.sql} AS TEXT)))" for field in (key, match)]
    matches = block.rows_of([other]).select(folded[1])
    (misspelt,) = yield [rows.count(f"{match.sql} IS NULL AND {folded[0]} IN ({matches})")]
    if misspelt and link.node:
        yield Trial(
            kind="other_spellings",
            tried="matching keys whatever their case and spacing",
            seen=f"{seen} For {misspelt:,} of them, {key.name} differs only in case or spacing.",
            otherwise="With those matched",
            line=block.line(link.node),
            codes=block.query.replacing((link.node, " = ".join(folded))),
            strong=True,
            cause=block.cause(link.node),
        )


def _wants_those_with_none(block: Block, parent: Source, child: Source) -> bool:
    """Whether a customer with no orders belongs in the result, as it does for "the fewest"."""
    counts = any(isinstance(each, exp.Count) for each in block.aggregates)
    is_grouped = block.sources_in(*block.group_keys) == {parent}
    return (
        counts
        and is_grouped
        and not says(block.query.wording, r"(of|among) (all )?(the|those)( \w+)? (who|that|with)")
        and says(
            block.query.wording,
            r"fewest|(?<!at )least|including|even|at most|(fewer|less) than|every",
        )
    )


def _keeping(block: Block, join: exp.Join, match: Field, *, counts_matches: bool) -> Codes:
    """An outer join. A row with no match also passes tests of what the match is not."""
    draft, other = block.query.draft(), match.source
    draft[join].set("kind", None)
    first, second = block.sources[:2]
    is_swapped = other is first and second.join is join and not block.select.is_star
    draft[join].set("side", "LEFT" if other.join is join or is_swapped else "RIGHT")
    if is_swapped:
        draft.replace(first.node, second.sql).replace(second.node, first.sql)
    for test in block.conditions:
        if is_negative(test) and block.sources_in(test) == {other}:
            draft.replace(test, f"({block.sql(test)} OR {match.sql} IS NULL)")
    for call in block.own(exp.Count) if counts_matches else ():
        if not call.find(exp.Column):
            draft.replace(call, f"COUNT({match.sql})")
    return draft.codes()


def _undone_left_join(block: Block, source: Source, tests: list[exp.Expr]) -> Inquiry:
    assert source.join
    if not source.join.args.get("on") or source in block.sources_in(*block.group_keys):
        return
    draft = block.query.draft().remove(tests)
    on = " AND ".join(
        f"({block.sql(t)})" if isinstance(t, exp.Or) else block.sql(t)
        for t in (*block.join_conditions(source), *tests)
    )
    draft[source.join].set("on", verbatim(on))
    yield Trial(
        kind="join_loses_rows",
        tried="testing in ON, so that the left join keeps every row",
        seen=f"The left join would keep rows with no match in {source.name}, but "
        f"{block.words(tests[0])} in WHERE drops them again.",
        otherwise="With that test in ON",
        advice="To keep the rows with no match, move the test of the joined table from WHERE to "
        "ON.",
        line=block.line(tests[0]),
        codes=draft.codes(),
        cause=block.cause(source.join),
    )
