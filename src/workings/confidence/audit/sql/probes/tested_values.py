"""A text that is tested for and that no row has: it is misspelt, or is in another column."""

import dataclasses
import difflib
import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.query import Query
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    negation_of,
    tested_texts,
)
from workings.confidence.audit.sql.words import asks_for_existence
from workings.confidence.audit.vocabulary import (
    counted,
    named,
    spelling_key,
)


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
    query, rows, known = block.query, block.rows_of([field.source]), field.column.values
    if not set(known).isdisjoint(texts):
        return
    listed = ", ".join(map(query.literal, texts))
    found, count = yield [rows.count(f"{field.sql} IN ({listed})"), rows.count()]
    if found or not count:
        return
    text = texts[0]
    seen = f"None of the {counted(count, 'row')} of {field.source.name} has {named(texts)} as {field.name}."
    wanted = query.literal(text.lower())
    others = [f for f in _text_fields(block) if f != field]
    lowered = f"LOWER(CAST({field.sql} AS TEXT))"
    like = query.literal(f"%{text.lower()}%")
    longer, *elsewhere = yield [
        rows.where(f"{lowered} LIKE {like}").texts(field.sql),
        *(
            block.rows_of([f.source]).fact(
                f"MIN(CASE WHEN LOWER(CAST({f.sql} AS TEXT)) = {wanted} THEN CAST({f.sql} AS TEXT) END)"
            )
            for f in others
        ),
    ]
    sign = "<>" if isinstance(test, exp.NEQ) else "="
    trial = Trial(
        kind="absent_value",
        tried="",
        seen=seen,
        advice="Check the tested text against the values that the column really holds.",
        line=block.line(test),
        strong=True,
        cause=block.cause(test),
    )
    if query.gives_nothing:
        trial = dataclasses.replace(trial, kind="empty_result")
    for other, spelt in zip(others, elsewhere, strict=True):
        if spelt:
            codes = query.replacing((test, f"{other.sql} {sign} {query.literal(spelt)}"))
            trial = dataclasses.replace(trial, seen=f"{seen} It is a value of {other}.")
            yield dataclasses.replace(trial, otherwise="Tested there", codes=codes)
            break
    else:
        if near := _nearest(text, [*longer, *known]) or (longer[0] if len(longer) == 1 else None):
            codes = query.replacing((test, f"{field.sql} {sign} {query.literal(near)}"))
            trial = dataclasses.replace(trial, seen=f"{seen} The nearest is {named([near])}.")
            yield dataclasses.replace(trial, otherwise="With that", codes=codes)
        elif home := _home_of(query, text):
            trial = dataclasses.replace(trial, seen=f"{seen} It is a value of {home}.")
        else:
            (values,) = yield [rows.texts(field.sql, 6)]
            has = f"{seen} It has {named(values[:5], 5)}{' and others' * (len(values) > 5)}."
            is_natural = asks_for_existence(query.wording) or negation_of(test) is not None
            trial = dataclasses.replace(trial, seen=has, settled=is_natural, strong=not is_natural)
    if trial.kind == "empty_result" or negation_of(test) is None:
        yield trial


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
