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
                yield _ignored(block, column, found[0], test)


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


def _ignored(block: Block, column: Column, value: str, test: str) -> Inquiry:
    matching, count = yield [block.rows.count(test), block.rows.count()]
    if 0 < matching < count:
        yield Trial(
            kind="ignored_category",
            tried="keeping to the category that the question names",
            seen=f"The question names {named([value])}, which is the {column.name} of "
            f"{matching:,} of {count:,} rows, and the query never tests {column.name}.",
            otherwise="For those alone",
            line=block.line(block.select),
            codes=block.query.draft().add_condition(block.select, test).codes(),
            cause="ignored",
        )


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
        yield _period(block, field.name, said, f"CAST({field.sql} AS TEXT) LIKE '{pattern}'")


def _period(block: Block, column: str, said: str, test: str) -> Inquiry:
    matching, count = yield [block.rows.count(test), block.rows.count()]
    if 0 < matching < count:
        yield Trial(
            kind="ignored_period",
            tried="keeping to the period that the question names",
            seen=f'The question says "{said}", which is the {column} of {matching:,} of '
            f"{count:,} rows, and the query never tests {column}.",
            otherwise="For those alone",
            line=block.line(block.select),
            codes=block.query.draft().add_condition(block.select, test).codes(),
            strong=matching < 0.9 * count,
            cause="ignored",
        )
