"""A filter that keeps no row, so that the result is 0 or nothing."""

import ast
import difflib
import re
from collections.abc import Iterator

import numpy as np

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.lineage import condition_of
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import (
    counted,
    is_optional_amount,
    named,
    spelling_key,
)

_MOST_VALUES = 5000


def probe(watched: Watched) -> Iterator[Offer]:
    script, value = watched.script, watched.script.subject.value
    steps = watched.steps("filter", "join", "loop", "dropna")
    step = next((each for each in steps if each["rows_in"] and each["rows_out"] == 0), None)
    if step is None:
        if is_empty(value) and isinstance(value, float):
            yield from _not_a_number(watched)
        yield from [Checked("a filter that keeps no row")] * bool(steps)
        return
    node = watched.node(step["node"])
    what = (
        f"The filter {condition_of(watched, node)}"
        if step["type"] == "filter"
        else f"The {step['type']}"
    )
    seen = f"{what} keeps none of {counted(step['rows_in'], 'row')}."
    for literal, near in _near_values(watched):
        yield Trial(
            kind="absent_value",
            cause="empty_result",
            tried=f"testing for {named([near])}",
            seen=f"{seen} No row has {named([literal.value])}. Did you mean {named([near])}?",
            otherwise="With that",
            line=script.line(literal),
            codes=script.replacing((literal, repr(near))),
            strong=True,
        )
    # That no row passes a threshold, or has a blank, is an ordinary answer to "how many?".
    is_count = isinstance(value, int | np.integer | bool | list) and not watched.steps("join")
    is_ordinary = is_count and not _is_contradictory(node) and not _dates_seen(watched, node)
    yield Trial(
        kind="empty_result",
        tried="",
        seen=f"{seen}{_dates_seen(watched, node)}",
        line=script.line(node),
        settled=is_ordinary,
    )


def _near_values(watched: Watched) -> Iterator[tuple[ast.Constant, str]]:
    """The texts that the program tests for and no row has, each with the nearest that one has."""
    values = {
        str(each)
        for table, column in watched.columns("text")
        for each in column.categories or table.frame[column.name].dropna().unique()[:_MOST_VALUES]
    }
    columns = {column.name for table in watched.tables for column in columns_of(table)}
    by_key = {spelling_key(each): each for each in sorted(values)}
    for node in (each for each in watched.script.nodes if isinstance(each, ast.Constant)):
        if isinstance(node.value, str) and node.value not in values and node.value not in columns:
            key = spelling_key(node.value[:200])
            for near in difflib.get_close_matches(key, by_key, 1, cutoff=0.75):
                if re.sub(r"\D", "", key) == re.sub(r"\D", "", near):
                    yield node, by_key[near]


def _dates_seen(watched: Watched, node: ast.AST) -> str:
    """The span of a column of dates that the filter tests."""
    words = re.findall(r"\w+", condition_of(watched, node))
    for _, column in watched.columns("date"):
        if column.name in words and column.low and column.high:
            return f" {column.name} runs from {column.low[:10]} to {column.high[:10]}."
    return ""


def _is_contradictory(node: ast.AST) -> bool:
    """Whether one column is tested for two values at once, where "or" was meant."""
    tests = [each for each in ast.walk(node) if isinstance(each, ast.Compare)]
    subjects = [ast.dump(each.left) for each in tests if isinstance(each.ops[0], ast.Eq)]
    return len(set(subjects)) < len(subjects)


def _not_a_number(watched: Watched) -> Iterator[Trial]:
    for table, column in watched.columns("integer", "decimal"):
        if column.missing:
            text = column_text(table, column.name)
            name = table.input.name
            fill = is_optional_amount(column.name)
            yield Trial(
                kind="blanks_in_arithmetic",
                tried=f"dealing with the blanks in {column.name}",
                seen=f"{column.missing:,} of {counted(len(table.frame), 'row')} have no "
                f"{column.name}, and one blank makes the whole result blank.",
                otherwise="Taking a blank as 0," if fill else "Without those rows",
                codes=watched.script.after(
                    f"{text} = {text}.fillna(0)" if fill else f"{name} = {name}[{text}.notna()]"
                ),
                strong=True,
            )
