"""A SELECT as a series of steps, each with the rows that are left after it."""

import dataclasses
from dataclasses import dataclass

from sqlglot import exp

from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Fact, Rows
from workings.confidence.audit.sql.sources import Source


@dataclass(frozen=True, slots=True)
class Stage:
    """Reading or joining a `source`, or applying `tests`.

    Attributes:
        size: Counts the rows after it. None where that would mean pairing whole tables.
        unmatched: Counts the rows that a join finds no match for.
    """

    size: Fact | None
    source: Source | None = None
    tests: tuple[exp.Expr, ...] = ()
    unmatched: Fact | None = None


def stages_of(block: Block) -> list[Stage]:
    """FROM and WHERE, with each condition applied as soon as its tables are there."""
    sources, waiting = block.sources, block.conditions
    can_filter_early = all(source.side in ("", "LEFT") for source in sources)
    applied: list[exp.Expr] = []
    stages, is_countable = [], True
    for n, source in enumerate(sources, 1):
        is_last = n == len(sources)
        is_paired = source.join and source.table and not block.links(source)
        is_countable = (is_countable and not is_paired) or (is_last and not waiting)
        stage = _joining(block, sources[:n], applied)
        stages.append(stage if is_countable else Stage(None, source))
        ready = [
            test
            for test in waiting
            if is_last or (can_filter_early and block.sources_in(test) <= set(sources[:n]))
        ]
        waiting = [test for test in waiting if not any(test is each for each in ready)]
        for tests in _by_column(block, ready):
            applied += tests
            is_final = is_last and len(applied) == len(block.conditions)
            rows = block.rows if is_final else block.rows_of(sources[:n], applied)
            stages.append(Stage(rows.count() if is_countable or is_final else None, None, tests))
    return stages


def result_rows(block: Block, *, without: tuple[str, ...] = ()) -> Rows:
    """What a SELECT gives when it lacks some of its last clauses, such as `limit`."""
    select = block.select.copy()
    for clause in ("order", *without):
        select.set(clause, None)
    return block.as_rows(select)


def as_left_join(block: Block, join: exp.Join) -> str:
    copy = join.copy()
    copy.set("kind", None)
    copy.set("side", "LEFT")
    return block.query.sql(copy)


def _joining(block: Block, sources: list[Source], applied: list[exp.Expr]) -> Stage:
    source, rows = sources[-1], block.rows_of(sources, applied)
    links = block.links(source)
    if not (links and source.join and (source.is_inner_join or source.side == "LEFT")):
        return Stage(rows.count(), source)
    if source.join.kind in ("SEMI", "ANTI"):
        return Stage(rows.count(), source)
    # As a left join, one scan counts both the matches and the rows that have none.
    tables = f"{block.rows_of(sources[:-1]).tables} {as_left_join(block, source.join)}"
    outer, key = dataclasses.replace(rows, tables=tables), links[0].later.sql
    size = outer.count() if source.side else outer.count(f"{key} IS NOT NULL")
    return Stage(size, source, unmatched=outer.count(f"{key} IS NULL"))


def _by_column(block: Block, tests: list[exp.Expr]) -> list[tuple[exp.Expr, ...]]:
    """The two ends of a range are one step."""
    groups: dict[frozenset[str], tuple[exp.Expr, ...]] = {}
    for test in tests:
        columns = frozenset(field.sql for field in block.fields_in(test))
        groups[columns] = (*groups.get(columns, ()), test)
    return list(groups.values())
