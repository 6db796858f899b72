"""Amounts in several units or currencies, which are added or compared as if in one."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import conversion, holds_units, is_identifier, words_of
from workings.inputs import InputTable

_COMPARING = {"max", "min", "idxmax", "idxmin", "nlargest", "nsmallest", "sort_values", "median"}
_MONEY = r"\b(amount|price|cost|total|value|revenue|sales|fee|salary|net|gross|balance|spend)\b"
_MOST_UNITS = 12


def probe(watched: Watched) -> Iterator[Offer]:
    compares = any(isinstance(n, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for n in watched.script.nodes)
    if not (watched.adds_up or compares or _COMPARING & watched.script.words):
        return
    for table in watched.tables:
        for column in columns_of(table, "text"):
            if not holds_units(column.name, column.categories or ()):
                continue
            amount = _amount_beside(watched, table, column.name)
            if amount is None or _is_heeded(watched, column.name):
                continue
            counts = watched.rows_in_play(table, column.name)[column.name].value_counts()
            if 1 < len(counts) <= _MOST_UNITS and not _is_kept_apart(watched, table, column.name):
                yield _trial(watched, table, amount, column.name, counts)
            else:
                yield Checked("mixed units")


def _is_heeded(watched: Watched, units: str) -> bool:
    """Whether the program does more with the units than list them, or add their groups up again."""
    script = watched.script
    match watched.steps("group", "reduce", "join", "pick"):
        case [{"keys": [key], "function": "sum"} as group, {"function": "sum"}] if key == units:
            return len(group["columns"]) != 1 or any(isinstance(n, ast.BinOp) for n in script.nodes)
    mentions = [n for n in script.nodes if units in (getattr(n, "attr", 0), getattr(n, "value", 0))]
    lists = (script.parent(each) for each in mentions)
    is_listed = all(
        isinstance(each, ast.List) and isinstance(script.parent(each), ast.Subscript)
        for each in lists
    )
    return units in script.words and not (mentions and is_listed and not watched.steps("join"))


def _amount_beside(watched: Watched, table: InputTable, units: str) -> str | None:
    """The column of numbers in the program that these units are for, if it names one."""
    is_money = conversion(table.frame[units].dropna().unique(), "") is None
    named_columns = [c.name for c in watched.named_in(table, "integer", "decimal")]
    order = list(table.frame.columns)
    numbers = [c.name for c in columns_of(table, "integer", "decimal") if not is_identifier(c.name)]
    unit_words = set(words_of(units)[:-1])
    own = [each for each in numbers if unit_words and unit_words <= set(words_of(each))]
    nearest = sorted(numbers, key=lambda each: abs(order.index(each) - order.index(units) + 0.1))
    priced = [each for each in numbers if is_money and re.search(_MONEY, " ".join(words_of(each)))]
    candidates = own or [*priced, *nearest[:1]]
    spelt = {unit.casefold() for unit in table.frame[units].dropna().unique()} | {
        "base",
        "eur",
        "usd",
    }
    return next(
        (c for c in candidates if c in named_columns and spelt.isdisjoint(words_of(c))), None
    )


def _is_kept_apart(watched: Watched, table: InputTable, units: str) -> bool:
    """Whether the result is by groups that each have one unit, such as products."""
    steps = watched.steps("group", "reduce")
    keys = steps[-1].get("keys") if steps else None
    if not keys or not set(keys) <= set(table.frame.columns):
        return False
    return bool(watched.rows_in_play(table, *keys, units).groupby(keys)[units].nunique().max() == 1)


def _trial(watched: Watched, table: InputTable, amount: str, units: str, counts: Any) -> Trial:
    name, column = table.input.name, column_text(table, units)
    if converted := conversion(counts.index, watched.wording.text):
        unit, factors = converted
        text, scale = column_text(table, amount), {u: float(f) for u, f in factors.items()}
        setup, otherwise = f"{text} = {text} * {column}.map({scale!r})", f"With all in {unit},"
    else:
        unit = counts.index[0]
        setup, otherwise = f"{name} = {name}[{column} == {unit!r}]", f"For the rows in {unit} alone"
    among = ", ".join(f"{count:,} in {unit}" for unit, count in counts.items())
    return Trial(
        kind="mixed_units",
        tried=f"keeping the units of {amount} apart",
        seen=f"The rows of {amount} are in different units ({among}), and the program "
        f"ignores {units}.",
        otherwise=otherwise,
        line=watched.script.first_mention(amount),
        codes=watched.script.after(setup),
        strong=True,
    )
