"""The way from tables to a query's result, in steps with their counts of rows."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.facts import Fact, Inquiry, NoFactsError
from workings.confidence.audit.sql.source_rows import source_rows
from workings.confidence.audit.sql.stages import result_rows, stages_of
from workings.confidence.audit.sql.trees import conjuncts, selects_of
from workings.core.lineage import LineageStep
from workings.core.values import is_frame

_MOST_STEPS = 24
_AGGREGATES = {"sum": "sum of", "avg": "average of", "min": "least", "max": "greatest"}
_AGGREGATES |= {"count": "count of", "median": "median of"}


@dataclass(frozen=True, slots=True)
class _Step:
    """A step before its rows are counted. One that `starts` reads a table."""

    description: str
    line: int | None
    size: Fact | int | None = None
    unmatched: Fact | None = None
    starts: bool = False


def lineage(queries: list[Query]) -> Inquiry:
    planned = [step for query in queries for step in _steps_of(query, query.result)]
    if len(planned) > _MOST_STEPS:
        planned[_MOST_STEPS - 2 : -1] = [_Step("further steps", None)]
    wanted = [f for step in planned for f in (step.size, step.unmatched) if isinstance(f, Fact)]
    known = {}
    with contextlib.suppress(NoFactsError):  # the steps are worth telling without their counts
        known = dict(zip(wanted, (yield wanted), strict=True))
    steps: list[LineageStep] = []
    for step in planned:
        unmatched = step.unmatched and known.get(step.unmatched)
        steps.append(
            LineageStep(
                description=step.description
                + (f" ({unmatched:,} had no match)" if unmatched else ""),
                line=step.line,
                rows_in=steps[-1].rows_out if steps and not step.starts else None,
                rows_out=known.get(step.size) if isinstance(step.size, Fact) else step.size,
            )
        )
    yield source_rows(queries, tuple(steps))


def _steps_of(query: Query, node: exp.Expr) -> Iterator[_Step]:
    if isinstance(node, exp.Select):
        yield from _reading(query.block(node))
        yield from _shaping(query.block(node))
    elif isinstance(node, exp.SetOperation):
        for select in selects_of(node):
            yield from _steps_of(query, select)
        yield _Step(f"combined by {node.key.upper()}", None, _size_of_result(query, node))


def _reading(block: Block) -> Iterator[_Step]:
    query = block.query
    if not block.sources:
        for each in block.own(exp.Subquery):
            yield from _steps_of(query, each.unnest())
    for stage in stages_of(block):
        size, source = None if block.is_correlated else stage.size, stage.source
        if source is None:
            tests = " and ".join(map(block.words, stage.tests))
            yield _Step(f"where {tests}", block.line(stage.tests[0]), size)
        elif source.join:
            kind = source.join.kind if source.join.kind in ("SEMI", "ANTI") else ""
            how = f"{source.side or kind} joined".strip().lower()
            yield _Step(f"{how} to {source.name}", block.line(source.node), size, stage.unmatched)
        elif source.inner:
            yield from _steps_of(query, source.inner)
        else:
            rows = source.table.rows if source.table else None
            yield _Step(source.name, block.line(source.node), rows or size, starts=True)


def _shaping(block: Block) -> Iterator[_Step]:
    """What follows WHERE. Each step is counted by running the SELECT without the later ones."""
    clauses = block.select.args
    told = []
    if block.is_aggregated:
        parts = list(dict.fromkeys(_aggregate(block, each) for each in block.aggregates))
        keys = ", ".join(map(block.words, block.group_keys))
        computed = ", ".join(parts[:3]) + ", …" * (len(parts) > 3)
        by = f"{computed} by {keys}" if computed else f"grouped by {keys}"
        told.append(("group", by if keys else computed, (*block.aggregates, *block.group_keys)[0]))
    for clause in ("having", "qualify"):
        if tests := conjuncts(clauses.get(clause)):
            told.append((clause, f"where {' and '.join(map(block.words, tests))}", tests[0]))
    if clauses.get("distinct"):
        told.append(("distinct", "without repeats", block.select))
    if clauses.get("limit"):
        told.append(("limit", _limit(block), clauses["limit"]))
    for n, (clause, description, node) in enumerate(told, 1):
        size: Fact | int | None = None
        if clause == "group" and not block.group_keys:
            size = 1
        elif n == len(told) and (known := _size_of_result(block.query, block.select)) is not None:
            size = known
        elif not block.is_correlated:
            later = [each for each, _, _ in told[n:]]
            size = result_rows(block, without=(*later, *["offset"] * ("limit" in later))).count()
        yield _Step(description, block.line(node), size)


def _size_of_result(query: Query, node: exp.Expr) -> int | None:
    if node is not query.result or not query.is_whole_program:
        return None
    value = query.subject.cells[-1].run.value
    return len(value) if is_frame(value) else 1


def _aggregate(block: Block, call: exp.Expr) -> str:
    argument = call.args.get("this")
    if isinstance(call, exp.Count) and not (argument and argument.find(exp.Column)):
        return "count of rows"
    if call.key not in _AGGREGATES or argument is None:
        return block.words(call)
    return f"{_AGGREGATES[call.key]} {block.words(argument).replace('DISTINCT', 'different', 1)}"


def _limit(block: Block) -> str:
    count = "some" if block.limit is None else f"{block.limit:,}"
    if not block.ordering:
        return f"{count} of them, in no set order"
    key = block.ordering[0]
    end = "highest" if key.args.get("desc") else "lowest"
    which = f"the {end}" if block.limit == 1 else f"the {count} {end}"
    skipping = ", after skipping some" * bool(block.select.args.get("offset"))
    return f"{which} by {block.words(block.meaning(key.this))}{skipping}"
