"""An empty result, a blank or a zero, and the step that left no row."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field, Source
from workings.confidence.audit.sql.stages import result_rows, stages_of
from workings.confidence.audit.sql.trees import (
    ancestors,
    conjuncts,
    selects_of,
)
from workings.confidence.audit.vocabulary import (
    counted,
    named,
    words_of,
)
from workings.confidence.audit.words import asks_for_existence, says

_REPEATS = (
    r"duplicat\w+|repeat\w*|twice|once|same|share\w*|(than|over) (one|1)|several|multiple|any"
)


def emptying_steps(block: Block) -> Iterator[Inquiry]:
    query = block.query
    if query.gives_nothing and block.sources and not block.is_correlated:
        # Where a subquery lists what to exclude, its being empty does not empty the result.
        is_excluded = any(
            isinstance(each, exp.Not)
            or (isinstance(each.parent, exp.Except) and each.arg_key == "expression")
            for each in (block.select, *ancestors(block.select))
        )
        if not is_excluded:
            yield _examine(block)
    if (
        query.gives_nothing
        and isinstance(query.result, exp.SetOperation)
        and block is query.blocks[-1]
    ):
        yield _combination(block, query.result)


def _examine(block: Block) -> Inquiry:
    stages = [stage for stage in stages_of(block) if stage.size]
    sizes = yield [stage.size for stage in stages if stage.size]
    for before, size, stage in zip(sizes, sizes[1:], stages[1:], strict=False):
        if before and not size:
            if stage.source:
                yield from _join(block, stage.source, before)
            else:
                yield from _filter(block, stage.tests, before)
            return
    if sizes[-1] and (tests := conjuncts(block.select.args.get("having"))):
        groups, kept = yield [
            result_rows(block, without=("having", "limit", "offset")).count(),
            result_rows(block, without=("limit", "offset")).count(),
        ]
        if not kept:
            seen = (
                f"None of the {counted(groups, 'group')} passes "
                f"{' and '.join(map(block.words, tests))}."
            )
            # Where no group has a second row, a count can't be what tells them apart.
            is_futile = groups == sizes[-1] > 1 and any(test.find(exp.Count) for test in tests)
            is_futile = is_futile and not says(block.query.wording, _REPEATS)
            is_natural = _is_as_asked(block, tests) and not is_futile
            seen += " Each group has just one row." * is_futile
            yield _trial(block, tests[0], seen, settled=is_natural)


def _join(block: Block, source: Source, before: int) -> Inquiry:
    assert source.join
    links = block.links(source)
    on = " and ".join(f"{link.earlier} = {link.later}" for link in links)
    seen = f"None of the {counted(before, 'row')} has a match in {source.name}{on and f' on {on}'}."
    matches = 0
    for link in links[:1]:
        keys = block.rows_of([source]).select(link.later.sql)
        (matches,) = yield [
            block.rows_of([link.earlier.source]).count(f"{link.earlier.sql} IN ({keys})")
        ]
    tests = [test for each in block.query.blocks for test in each.conditions]
    is_natural = bool(matches) and _is_as_asked(block, tests)
    yield _trial(block, source.join, seen, settled=is_natural, strong=not matches)


def _filter(block: Block, tests: tuple[exp.Expr, ...], before: int) -> Inquiry:
    said, first = " and ".join(map(block.words, tests)), tests[0]
    seen = f"The test {said} leaves none of {counted(before, 'row')}."
    equalities = {each for each in tests if isinstance(each, exp.EQ) and not each.find(exp.Query)}
    if len({each.this for each in equalities}) < len(equalities):
        yield _trial(block, first, f"{seen} No row can have both values.", strong=True)
        return
    if _excludes_itself(block, first):
        yield _trial(block, first, f"{seen} It excludes the column's own values.", strong=True)
        return
    fields = block.fields_in(first)
    is_natural = _is_as_asked(block, tests)
    if len(set(fields)) == 1 and not any(test.find(exp.Query, exp.Is) for test in tests):
        field, rows = fields[0], block.rows_of([fields[0].source])
        is_comparison = isinstance(first, exp.Predicate) and block.fields_in(first.this)
        subject = block.sql(first.this) if is_comparison else field.sql
        ordered = f"CAST({subject} AS TEXT)" if field.kind == "other" else subject
        passes = " AND ".join(f"({block.sql(test)})" for test in tests)
        low, high, matches = yield [
            rows.fact(f"MIN({ordered})"),
            rows.fact(f"MAX({ordered})"),
            rows.count(passes),
        ]
        if matches:
            seen += f" In all of {field.source.name}, {matches:,} pass{'es' * (matches == 1)} it."
        else:
            ends = " to ".join(named([each]).replace(" 00:00:00", "") for each in (low, high))
            seen += f" In {field.source.name}, its values run from {ends}."
            is_natural = is_natural and not _is_beyond(field, tests, str(low), str(high))
            numbers = [each for t in tests for each in t.iter_expressions() if each.is_number]
            if isinstance(low, str) and field.kind == "date" and numbers:
                yield _as_texts(block, numbers, f"{seen} Those are texts, not numbers.", len(low))
    is_natural = is_natural or asks_for_existence(block.query.wording)
    yield _trial(block, first, seen, settled=is_natural)


def _excludes_itself(block: Block, test: exp.Expr) -> bool:
    """`a NOT IN (SELECT a FROM the same table)`, which no data could pass."""
    inside = test.this.unnest() if isinstance(test, exp.Not) else None
    listing = inside.args.get("query") if isinstance(inside, exp.In) else None
    if not (inside and listing and isinstance(listing.unnest(), exp.Select)):
        return False
    inner = block.query.block(listing.unnest())
    own, listed = block.field(inside.this), inner.field(inner.select.expressions[0].unalias())
    is_whole = len(inner.sources) == 1 and not (inner.conditions or inner.is_aggregated)
    return bool(is_whole and own and listed and own.column and own.column is listed.column)


def _as_texts(block: Block, numbers: list[exp.Expr], seen: str, width: int) -> Trial:
    """In SQLite, the '2026' or '03' that STRFTIME gives never equals a number."""
    texts = ((each, block.query.literal(each.name.zfill(width))) for each in numbers)
    assert numbers[0].parent
    trial = _trial(block, numbers[0].parent, seen, strong=True)
    return dataclasses.replace(
        trial, otherwise="Compared as text", codes=block.query.replacing(*texts)
    )


def _is_beyond(field: Field, tests: tuple[exp.Expr, ...], low: str, high: str) -> bool:
    """Whether the data has nothing of the sort, as for a period that it does not cover."""
    if field.kind != "date" and "year" not in words_of(field.name):
        return field.kind not in ("integer", "decimal")
    bounds = [each.name for test in tests for each in test.find_all(exp.Literal)]
    return not any(low[: len(bound)] < bound < high for bound in bounds)


def _is_as_asked(block: Block, tests: Sequence[exp.Expr]) -> bool:
    """Whether the tests use only the question's own numbers and words, so that none is right."""
    wording = block.query.wording
    if asks_for_existence(wording):
        return True
    for test in tests:
        if test.find(exp.Query, exp.Is):
            if not says(wording, r"no|not|never|none|without|missing|blank|\w+n't"):
                return False
            continue
        literals = [each.name.strip("%").casefold() for each in test.find_all(exp.Literal)]
        text = re.sub(r"(?<=\d),(?=\d{3})", "", wording.text)
        if not all(each in ("0", "1") or each[:4] in text for each in literals):
            return False
    return True


def _combination(block: Block, node: exp.Expr) -> Inquiry:
    blocks = [block.query.block(select) for select in selects_of(node)]
    sizes = yield [result_rows(each).count() for each in blocks]
    if all(sizes):
        seen = (
            f"The parts give {' and '.join(f'{n:,}' for n in sizes)} rows, and {node.key.upper()} "
            "leaves none."
        )
        yield _trial(block, node, seen, settled=asks_for_existence(block.query.wording))


def _trial(
    block: Block, node: exp.Expr, seen: str, *, settled: bool = False, strong: bool = False
) -> Trial:
    return Trial(
        kind="empty_result",
        tried="",
        seen=seen,
        line=block.line(node),
        settled=settled,
        strong=strong,
        cause=block.cause(node),
    )
