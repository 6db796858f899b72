"""A text that is tested for and that no row has: it is misspelt, or is in another column."""

import dataclasses
import difflib
import re
from collections.abc import Generator, Iterator
from typing import Any

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Fact, Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    negation_of,
    tested_texts,
)
from workings.confidence.audit.vocabulary import (
    counted,
    named,
    spelling_key,
)
from workings.confidence.audit.words import asks_for_existence

_FEW_VALUES = 50
_MOST_COMPARED = 500


def absent_texts(block: Block) -> Iterator[Inquiry]:
    for test in block.own(exp.EQ, exp.NEQ, exp.In):
        subject, texts = tested_texts(test) or (test, [])
        field = block.field(subject)
        if field and field.column and field.kind != "date" and field.source.table:
            is_number = all(re.fullmatch(r"[-+\d.: ]*", text) for text in texts)
            if not is_number and (field.kind == "text" or block.query.dialect == "sqlite"):
                yield _examine(block, test, field, texts)


def _examine(block: Block, test: exp.Expr, field: Field, texts: list[str]) -> Inquiry:
    assert field.column
    query, rows = block.query, block.rows_of([field.source])
    if not set(field.column.values).isdisjoint(texts):
        return
    listed = ", ".join(map(query.literal, texts))
    found, count = yield [rows.count(f"{field.sql} IN ({listed})"), rows.count()]
    if found or not count:
        return
    hint, mended = yield from _whereabouts(block, field, texts[0])
    trial = Trial(
        kind="empty_result" if query.gives_nothing else "absent_value",
        tried="",
        seen=f"None of the {counted(count, 'row')} of {field.source.name} has {named(texts)} as "
        f"{field.name}. {hint}".strip(),
        otherwise="With that",
        advice="Check the tested text against the values that the column really holds.",
        line=block.line(test),
        strong=True,
        cause=block.cause(test),
    )
    if mended and len(texts) == 1:
        sign = "<>" if isinstance(test, exp.NEQ) else "="
        sql = f"{mended[0].sql} {sign} {query.literal(mended[1])}"
        yield dataclasses.replace(trial, codes=query.replacing((test, sql)))
    # Leaving out what isn't there does no harm, and "Are there any...?" may have the answer no.
    if query.gives_nothing or not negation_of(test):
        yield dataclasses.replace(trial, settled=not mended and asks_for_existence(query.wording))


def _whereabouts(
    block: Block, field: Field, text: str
) -> Generator[list[Fact], Any, tuple[str, tuple[Field, str] | None]]:
    """A sentence on where the text may be found, and the column and text to test instead."""
    query, rows, text = block.query, block.rows_of([field.source]), text.lower()
    others = [each for each in _text_fields(block) if each != field]

    def lowered(each: Field) -> str:
        return f"LOWER(CAST({each.sql} AS TEXT))"

    def like(*patterns: str) -> Fact:
        tests = (f"{lowered(field)} LIKE {query.literal(each)}" for each in patterns)
        return rows.where(" OR ".join(tests)).texts(field.sql, _MOST_COMPARED)

    def spelling_in(each: Field) -> Fact:
        found = (
            f"CASE WHEN {lowered(each)} = {query.literal(text)} THEN CAST({each.sql} AS TEXT) END"
        )
        return block.rows_of([each.source]).fact(f"MIN({found})")

    common, longer, alike, *elsewhere = yield [
        rows.texts(field.sql, _FEW_VALUES + 1),
        like(f"%{text}%"),
        like(f"{text[:3]}%", f"%{text[-3:]}"),
        *map(spelling_in, others),
    ]
    for other, spelt in zip(others, elsewhere, strict=True):
        if spelt:
            return f"It is a value of {other}.", (other, spelt)
    if near := _nearest(text, [*longer, *alike, *common]) or (len(longer) == 1 and longer[0]):
        return f"The nearest is {named([near])}.", (field, near)
    if home := _home_of(query, text):
        return f"It is a value of {home}.", None
    if longer:
        return f"It is part of {named(longer)}.", None
    return f"It has {named(common, 8)}." * (0 < len(common) <= _FEW_VALUES), None


def _text_fields(block: Block) -> list[Field]:
    tables = ((s, s.table) for s in block.sources if s.table)
    return [block.field_of(s, c.name) for s, table in tables for c in table.of_kind("text")][:20]


def _nearest(text: str, values: list[str]) -> str | None:
    by_key = {spelling_key(value): value for value in values}
    close = difflib.get_close_matches(spelling_key(text[:200]), by_key, 1, 0.8)
    digits = re.findall(r"\d+", text)  # 'Store 12' is no misspelling of 'Store 13'
    return next((by_key[key] for key in close if re.findall(r"\d+", key) == digits), None)


def _home_of(query: Query, text: str) -> Column | None:
    columns = (column for table in query.catalog.tables for column in table.columns)
    return next((c for c in columns if spelling_key(text) in map(spelling_key, c.values)), None)
