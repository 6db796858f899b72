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
from workings.confidence.audit.vocabulary import counted, is_optional_amount, named, spelling_key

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
    for literal, absent, near in _near_values(watched):
        yield Trial(
            kind="absent_value",
            cause="empty_result",
            tried=f"testing for {named([near])}",
            seen=f"{seen} No row has {named([absent])}. Did you mean {named([near])}?",
            otherwise="With that",
            line=script.line(literal),
            codes=script.replacing((literal, repr(_with(literal, absent, near)))),
            strong=True,
        )
    # That no row passes a threshold, or has a blank, is an ordinary answer to "how many?".
    is_count = isinstance(value, int | np.integer | bool | list) and not watched.steps("join")
    is_count &= all(each["function"] == "count" for each in watched.steps("reduce")[-1:])
    held = _dates_seen(watched, node) or ("" if is_count else _values_seen(watched, node))
    is_ordinary = is_count and not _is_contradictory(node) and not held
    yield Trial(
        kind="empty_result",
        tried="",
        seen=f"{seen}{held}",
        line=script.line(node),
        settled=is_ordinary,
    )


def _near_values(watched: Watched) -> Iterator[tuple[ast.Constant, str, str]]:
    """The texts that the program tests for and no row has, each with the nearest that one has."""
    values = {
        str(each)
        for table, column in watched.columns("text")
        for each in column.categories or table.frame[column.name].dropna().unique()[:_MOST_VALUES]
    }
    columns = {column.name for table in watched.tables for column in columns_of(table)}
    by_key = {spelling_key(each): each for each in sorted(values)}
    for node in (each for each in watched.script.nodes if isinstance(each, ast.Constant)):
        text = node.value[:2000] if isinstance(node.value, str) else ""
        for absent in re.findall(r"""= *['"](.+?)['"]""", text) or [text]:  # as in a query
            key = spelling_key(absent[:200])
            if key and absent not in values and absent not in columns:
                for near in difflib.get_close_matches(key, by_key, 1, cutoff=0.75):
                    if re.sub(r"\D", "", key) == re.sub(r"\D", "", near):
                        yield node, absent, by_key[near]


def _with(literal: ast.Constant, absent: str, near: str) -> str:
    text = str(literal.value)
    quoted = rf"""(?<=['"]){re.escape(absent)}(?=['"])"""
    return near if text == absent else re.sub(quoted, lambda _: near, text)


def _values_seen(watched: Watched, node: ast.AST) -> str:
    """Some values of a column of text that the filter tests."""
    words = re.findall(r"\w+", condition_of(watched, node))
    for table, column in watched.columns("text"):
        if column.name in words:
            values = column.categories or table.frame[column.name].dropna().head(3)
            return f" {column.name} holds texts such as {named(values, 5)}."
    return ""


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
