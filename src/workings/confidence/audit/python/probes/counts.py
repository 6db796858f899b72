"""A count of rows, where the question counts something that several rows share."""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import receiver
from workings.confidence.audit.python.watched import Fact, Watched
from workings.confidence.audit.vocabulary import counted, is_identifier


def probe(watched: Watched) -> Iterator[Offer]:
    script, told = watched.script, False
    for fact, node in watched.facts("count"):
        # The size of each customer's group is a count of something else: of their orders.
        if any(fact["column"] in step["keys"] for step in watched.steps("group")):
            told = True
        elif edit := _counting_distinct(watched, fact, node):
            told = True
            yield _trial(
                fact["column"],
                fact["rows"],
                fact["distinct"],
                script.line(node),
                script.replacing(edit),
            )
    if not told:
        yield from _by_its_rows(watched)


def _counting_distinct(watched: Watched, fact: Fact, node: Any) -> tuple[ast.expr, str] | None:
    script, column = watched.script, f"[{fact['column']!r}]"
    if fact.get("is_in_agg"):
        return _in_agg(node, fact["column"])
    if fact.get("group") is not None:
        return node, f"{script.text(watched.node(fact['group']))}{column}.nunique()"
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return node, f"[{script.operand(node.value)}{column * (not fact['is_column'])}.nunique()]"
    rows = node.args[0] if getattr(node, "args", None) else receiver(node)
    return node, f"{script.operand(rows)}{column * (not fact['is_column'])}.nunique()"


def _in_agg(call: ast.Call, column: str) -> tuple[ast.expr, str] | None:
    """The "count" of that column, in `agg(n=(column, "count"))` or `agg({column: "count"})`."""
    for node in ast.walk(call):
        pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
        for pair in [node.elts] if isinstance(node, ast.Tuple) else pairs:
            match list(pair):
                case [ast.Constant(label), ast.Constant("count" | "size") as function]:
                    if label == column:
                        return function, "'nunique'"
    return None


def _by_its_rows(watched: Watched) -> Iterator[Offer]:
    """In any other idiom, the value is seen to be the number of the rows behind it."""
    value = watched.script.subject.value
    for table in watched.tables if isinstance(value, int | np.integer) else ():
        rows = watched.rows_behind(table)
        for column in watched.counted_columns if rows is not None and len(rows) == value else ():
            if column in table.frame.columns:
                distinct = int(watched.rows_in_play(table, column)[column].nunique())
                if distinct < value:
                    yield _trial(column, int(value), distinct, None, None)
                yield Checked("things that are counted twice")


def _trial(column: str, rows: int, distinct: int, line: int | None, codes: Any) -> Trial:
    return Trial(
        kind="count_without_distinct",
        tried=f"counting each {column} once",
        seen=f"The program counts {counted(rows, 'row')}, which have only {distinct:,} different "
        f"value{'s' * (distinct != 1)} of {column}.",
        otherwise="Counting each once,",
        line=line,
        codes=codes,
        # Two hotels may share a name by chance, but not an id.
        strong=is_identifier(column) or distinct <= 0.9 * rows,
    )
