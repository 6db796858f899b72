"""Ranges that end at the start of their last day, and months taken from several years."""

import datetime
import re
from collections.abc import Iterator

from sqlglot import exp

from workings.confidence.audit.probe import Trial
from workings.confidence.audit.sql.blocks import Block
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.sql.trees import (
    ancestors,
)
from workings.confidence.audit.vocabulary import (
    counted,
    words_of,
)
from workings.confidence.audit.words import says

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)([ T]00:00(:00)?)?")
_MONTH_FORMATS = {"%m", "%-m", "%B", "%b", "%mon", "Month", "Mon", "FMMonth"}


def last_days(block: Block) -> Iterator[Inquiry]:
    for test in block.own(exp.Between, exp.LTE, exp.GTE, exp.EQ, exp.LT):
        subject, end = test.this, test.args.get("high") or test.expression
        if isinstance(test, exp.GTE):
            subject, end = end, subject
        field, day = block.field(subject), _day(end)
        if field and day and field.kind in ("date", "other") and _may_have_times(field):
            is_month_end = (day + datetime.timedelta(1)).day == 1
            if not isinstance(test, exp.LT) or (
                is_month_end and not says(block.query.wording, "before")
            ):
                yield _last_day(block, test, field, day)


def _day(node: exp.Expr) -> datetime.date | None:
    while (
        isinstance(node, exp.Cast | exp.Date | exp.Paren)
        and node.this
        and not node.args.get("zone")
    ):
        node = node.this
    found = _DAY.fullmatch(node.name) if node.is_string else None
    try:
        return datetime.date.fromisoformat(found[1]) if found and found[1] < "9999" else None
    except ValueError:
        return None


def _may_have_times(field: Field) -> bool:
    column = field.column
    return not (column and column.complete and all(len(each) <= 10 for each in column.values))


def _last_day(block: Block, test: exp.Expr, field: Field, day: datetime.date) -> Inquiry:
    before_next = f"{field.sql} < '{day + datetime.timedelta(1)}'"
    on_the_day = f"{field.sql} >= '{day}' AND {before_next}"
    (missed,) = yield [
        block.rows_of([field.source]).count(f"{on_the_day} AND NOT ({block.sql(test)})")
    ]
    if not missed:
        return
    whole = on_the_day if isinstance(test, exp.EQ) else before_next
    if isinstance(test, exp.Between):
        whole = f"{field.sql} >= {block.sql(test.args['low'])} AND {before_next}"
    yield Trial(
        kind="range_misses_last_day",
        tried="including the whole of the last day",
        seen=f"The test of {field.name} stops at the start of {day}, and misses "
        f"{counted(missed, 'row')} of {field.source.name} from that day.",
        otherwise="With the whole day",
        line=block.line(test),
        codes=block.query.replacing((test, f"({whole})")),
        strong=True,
        cause=block.cause(test),
    )


def months(block: Block) -> Iterator[Inquiry]:
    tests = block.own(exp.EQ, exp.In, exp.Between, exp.Like)
    parts: list[tuple[exp.Expr, exp.Expr]] = [
        (t, t if isinstance(t, exp.Like) else t.this) for t in tests
    ]
    parts += [(key, key) for key in block.group_keys]
    for place, part in parts if not block.query.wording.spans_years else ():
        fields = block.fields_in(part)
        if len(fields) == 1 and _is_month(part, fields[0]) and (year := _year(block, fields[0])):
            yield _month(
                block,
                place,
                fields[0],
                year,
                is_test=place is not part or isinstance(part, exp.Like),
            )


def _is_month(node: exp.Expr, field: Field) -> bool:
    """Whether a node takes the month or the quarter of a date, without its year."""
    while isinstance(node, exp.Cast | exp.Paren | exp.Trim | exp.Lower):
        node = node.this
    if isinstance(node, exp.Extract | exp.Anonymous):
        part = node.this if isinstance(node, exp.Extract) else node.expressions[0]
        is_part = isinstance(node, exp.Extract) or node.name.lower() in ("date_part", "datepart")
        return is_part and part.name.lower() in ("month", "quarter")
    if isinstance(node, exp.Substring):
        return field.kind == "date" and (node.text("start"), node.text("length")) == ("6", "2")
    if isinstance(node, exp.Like):
        return field.kind == "date" and bool(re.match(r"(%|____)-\d\d-", node.expression.name))
    if isinstance(node, exp.Column):
        return words_of(field.name) in (["month"], ["quarter"])
    is_format = isinstance(node, exp.TimeToStr) and node.text("format") in _MONTH_FORMATS
    return is_format or isinstance(node, exp.Month | exp.Quarter | exp.Monthname)


def _year(block: Block, field: Field) -> str | None:
    """The SQL for the year that goes with a month, unless the query groups by that already."""
    if field.kind == "date" or field.column is None:
        is_used = sum(field in block.fields_in(key) for key in block.group_keys) > 1
        year = f"CAST(SUBSTR(CAST({field.sql} AS TEXT), 1, 4) AS INTEGER)"
        if block.query.dialect != "sqlite":
            year = f"EXTRACT(YEAR FROM CAST({field.sql} AS DATE))"
        return None if is_used or words_of(field.name) in (["month"], ["quarter"]) else year
    column = field.column.table.column("year")
    is_there = column and column.kind == "integer" and "year" in (field.source.outputs or ())
    return (
        block.field_of(field.source, "year").sql
        if is_there and column not in block.query.grouped
        else None
    )


def _month(block: Block, place: exp.Expr, field: Field, year: str, *, is_test: bool) -> Inquiry:
    query = block.query
    is_grouped = any(field in block.fields_in(key) for key in block.group_keys)
    is_condition = any(isinstance(each, exp.Where) for each in ancestors(place))
    # Elsewhere than in WHERE, as in a CASE, the year may be tested right beside the month.
    if is_test and (is_grouped or (not is_condition and isinstance(place.parent, exp.And))):
        return
    rows = block.rows.where(block.sql(place)) if is_test and not is_condition else block.rows
    first, last = yield [rows.fact(f"MIN({year})"), rows.fact(f"MAX({year})")]
    if first == last:
        return
    years = [each for each in query.wording.years if first <= each <= last]
    if len(set(years)) > 1:
        return
    chosen = int(years[0] if years else last)
    draft = query.draft()
    if is_test:
        draft.replace(place, f"({block.sql(place)} AND {year} = {chosen})")
    elif years:
        draft.add_condition(block.select, f"{year} = {chosen}")
    else:
        (months,) = yield [rows.distinct(block.sql(place))]
        (both,) = yield [rows.derived(f"DISTINCT {block.sql(place)} AS m, {year} AS y").count()]
        if months == both:
            return
        draft.extend(block.select.args["group"], [year])
    yield Trial(
        kind="month_across_years",
        tried="taking one year alone",
        seen=f"The query goes by {block.words(place)} alone, and so puts together rows from "
        f"{int(first)} to {int(last)}.",
        otherwise=f"For {chosen} alone" if is_test or years else "With the years kept apart",
        line=block.line(place),
        codes=draft.codes(),
        strong=bool(years),
    )
