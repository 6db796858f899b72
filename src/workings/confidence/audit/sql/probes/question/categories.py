"""A category or a period that the question names, of a column that the query never looks at."""

from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.vocabulary import (
    named,
    spelling_key,
)
from workings.confidence.audit.words import (
    EXCLUDES,
    goes_beyond_period,
    names_category,
    period_said,
    says,
    terms_of,
)


def ignored(block: Block) -> Iterator[Inquiry]:
    query = block.query
    if not block.is_whole_answer or says(query.wording, rf"{EXCLUDES}|includ\w+|like|such as"):
        return
    written = " ".join(spelling_key(each.name) for each in query.find_all(exp.Literal))
    tables = query.catalog.tables
    names = set(terms_of(" ".join(c.name for table in tables for c in table.columns)))
    names.update(terms_of(" ".join(table.name for table in tables)))
    read = {source.table for each in query.blocks for source in each.sources}
    for column in (c for table in tables for c in table.of_kind("text")):
        if not column.complete or column in query.used:
            continue
        found = [value for value in column.values if names_category(query.wording, value, names)]
        keys = set(map(spelling_key, found))
        if len(keys) == 1 and keys.pop() not in written:
            is_own = any(source.table is column.table for source in block.sources)
            if (is_own or column.table not in read) and (test := _test_of(block, column, found)):
                yield _filtered(block, "category", f"names {named(found[:1])}", column.name, test)


def _test_of(block: Block, column: Column, values: list[str]) -> str | None:
    """Keeps the rows that have these values, themselves or in a table that they refer to."""
    query = block.query
    listed = ", ".join(map(query.literal, values))
    for source in block.sources:
        if source.table is column.table:
            return f"{block.field_of(source, column.name).sql} IN ({listed})"
    for source in block.sources:
        for own in source.table.columns if source.table else ():
            if (key := own.refers_to) and key.table is column.table:
                return (
                    f"{block.field_of(source, own.name).sql} IN (SELECT {query.name(key.name)} "
                    f"FROM {key.table.sql} WHERE {query.name(column.name)} IN ({listed}))"
                )
    return None


def ignored_period(block: Block) -> Iterator[Inquiry]:
    query = block.query
    written = " ".join(each.name for each in query.find_all(exp.Literal, exp.Identifier))
    said, parts = period_said(query.wording, written)
    if not (said and block.is_whole_answer) or any(c.kind == "date" for c in query.used):
        return
    dates = (
        block.field_of(source, column.name)
        for source in block.sources
        for column in (source.table.of_kind("date") if source.table else ())
        if "birth" not in column.name.lower()
    )
    if field := next(dates, None):
        pattern = f"{parts.get('year', '____')}-{parts.get('month', '__'):0>2}%"
        test = f"CAST({field.sql} AS TEXT) LIKE '{pattern}'"
        yield _filtered(block, "period", f'says "{said}"', field.name, test)


def _filtered(block: Block, what: str, said: str, column: str, test: str) -> Inquiry:
    matching, count = yield [block.rows.count(test), block.rows.count()]
    if 0 < matching < count:
        yield Trial(
            kind=f"ignored_{what}",
            tried=f"keeping to the {what} that the question names",
            seen=f"The question {said}, which is the {column} of {matching:,} of {count:,} rows, "
            f"and the query never tests {column}.",
            otherwise="For those alone",
            line=block.line(block.select),
            codes=block.query.draft().add_condition(block.select, test).codes(),
            strong=what == "period" and goes_beyond_period(matching, count),
            cause="ignored",
        )
