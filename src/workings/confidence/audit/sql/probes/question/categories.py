"""A category that the question names, of a column that the query never looks at."""

import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.words import (
    EXCLUDES,
    GENERAL_WORDS,
    says,
    terms_of,
)
from workings.confidence.audit.vocabulary import (
    named,
    singular,
    spelling_key,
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
        found = [value for value in column.values if _is_named(query, value, names)]
        keys = set(map(spelling_key, found))
        if len(keys) == 1 and keys.pop() not in written:
            is_own = any(source.table is column.table for source in block.sources)
            if (is_own or column.table not in read) and (test := _test_of(block, column, found)):
                yield _ignored(block, column, found[0], test)


def _is_named(query: Query, value: str, names: set[str]) -> bool:
    text = " ".join(value.casefold().split())
    is_telling = len(text) > 2 and not text[0].isdigit()
    return (
        is_telling
        and singular(text) not in names | GENERAL_WORDS
        and text in query.wording.text
        and says(query.wording, f"{re.escape(text)}(s|a?n)?")
    )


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
            advice="If the question is about one category, filter by it.",
            line=block.line(block.select),
            codes=block.query.draft().add_condition(block.select, test).codes(),
            cause="ignored",
        )
