"""Numbers that are stored as text, and so are sorted, compared or added up wrongly."""

import re
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from workings.confidence.audit.comparison import is_same
from workings.confidence.audit.probe import Codes, Trial
from workings.confidence.audit.sql.blocks import Block, Query
from workings.confidence.audit.sql.catalog import Column
from workings.confidence.audit.sql.facts import Inquiry
from workings.confidence.audit.sql.sources import Field
from workings.confidence.audit.vocabulary import (
    is_identifier,
    named,
)
from workings.core.values import is_frame

_NUMBER = re.compile(r"\s*[-+]?[$€£]?(0|[1-9]\d{0,2}(,\d{3})+|[1-9]\d*)(\.\d+)?\s*")
_ORDERS = (
    exp.LT,
    exp.LTE,
    exp.GT,
    exp.GTE,
    exp.Between,
    exp.Min,
    exp.Max,
    exp.Ordered,
    exp.ArgMax,
    exp.ArgMin,
)


def compared(block: Block) -> Iterator[Inquiry]:
    for field, nodes in _uses(block).items():
        only_sorts = all(
            isinstance(n.parent, exp.Ordered) and not n.find_ancestor(exp.Window) for n in nodes
        )
        if (block.limit or not only_sorts) and not is_identifier(field.name):
            yield _examine(block, field, nodes[0])


def _uses(block: Block) -> dict[Field, list[exp.Expr]]:
    """The places where a column of text is ordered, or is added up by SQLite."""
    uses: dict[Field, list[exp.Expr]] = {}
    adding = (exp.Sum, exp.Avg) if block.query.dialect == "sqlite" else ()
    for node in block.own(exp.Column, exp.Literal):
        outer = node.parent
        field = block.field(block.meaning(node) if isinstance(outer, exp.Ordered) else node)
        is_shown = isinstance(outer, exp.ArgMax | exp.ArgMin) and node.arg_key == "this"
        is_extreme = isinstance(outer, exp.EQ | exp.NEQ) and outer.find(exp.Min, exp.Max)
        is_ordered = isinstance(outer, (*_ORDERS, *adding)) and not is_shown
        if field and field.kind == "text" and (is_ordered or is_extreme):
            uses.setdefault(field, []).append(node)
    return uses


def _examine(block: Block, field: Field, node: exp.Expr) -> Inquiry:
    rows, query = block.rows_of([field.source]), block.query
    (texts,) = yield [rows.derived(f"{field.sql} AS v", "LIMIT 2000").texts("v", 200)]
    words = [text for text in texts if not _NUMBER.fullmatch(text)]
    if len(words) >= len(texts) / 2:
        return
    effect = "It is compared letter by letter, so '9' comes after '10'."
    if isinstance(node.parent, exp.Sum | exp.Avg):
        effect = "SQLite reads such a text only as far as it is a plain number, and words as 0."
    beside = f", beside {named(words, 2)}" * bool(words)
    yield Trial(
        kind="numbers_as_text",
        tried=f"taking {field.name} as numbers",
        seen=f"{field.name} holds numbers as text{beside}. {effect}",
        otherwise="As numbers",
        line=block.line(node),
        codes=_converting(query, field.column),
        strong=True,
        matters=lambda other: not is_same(_numeric(other), _numeric(query.subject.value)),
        cause="ranking" if isinstance(node.parent, exp.Ordered) else block.cause(node),
    )


def _converting(query: Query, column: Column | None) -> Codes:
    """Every such use of the column, as a subquery's MIN must match what it is compared with."""
    draft = query.draft()
    for field, nodes in (use for block in query.blocks for use in _uses(block).items()):
        for node in nodes if field.column is column else ():
            draft.replace(node, _as_number(field.sql, query.dialect))
            assert node.parent
            if isinstance(node.parent, exp.Ordered):
                draft[node.parent].set("nulls_first", False)
            for bound in node.parent.iter_expressions():
                if bound.is_string and _NUMBER.fullmatch(bound.name):
                    draft.replace(bound, re.sub(r"[^-\d.]", "", bound.name))
    return draft.codes()


def _as_number(sql: str, dialect: str) -> str:
    """Blank where the text is no number."""
    if dialect == "duckdb":
        return f"TRY_CAST(regexp_replace({sql}, '[$€£,]', '', 'g') AS DOUBLE)"
    if dialect == "postgres":
        bare = f"TRANSLATE(TRIM({sql}), '$€£,', '')"
        return f"CASE WHEN {bare} ~ '^[-+]?[0-9]+([.][0-9]+)?$' THEN CAST({bare} AS NUMERIC) END"
    bare = f"REPLACE(LTRIM({sql}, ' $€£'), ',', '')"
    return f"CASE WHEN LTRIM({bare}, '+-') GLOB '[0-9]*' THEN CAST({bare} AS REAL) END"


def _numeric(value: Any) -> Any:
    """The same number as text and as a float is no difference."""
    if is_frame(value):
        return [tuple(map(_numeric, row)) for row in value.itertuples(index=False)]
    is_number = isinstance(value, str) and _NUMBER.fullmatch(value)
    return float(re.sub(r"[^-\d.]", "", value)) if is_number else value
