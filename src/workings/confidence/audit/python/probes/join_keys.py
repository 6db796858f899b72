"""A join on columns that don't refer to each other, or whose keys are spelt differently."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Fact, Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import (
    counted,
    entity_of,
    is_identifier,
    named,
    names_for,
    singular,
    spelling_key,
    words_of,
)
from workings.inputs import InputTable


def probe(watched: Watched) -> Iterator[Offer]:
    tables = {table.input.name: table for table in watched.tables}
    for fact, node in watched.facts("join"):
        left, right = map(_with_keys_table, fact["sides"])
        if not (left["key"] and right["key"] and {left["table"], right["table"]} <= tables.keys()):
            continue
        ours, theirs = tables[left["table"]], tables[right["table"]]
        if ours is theirs or len(node.args) > 2:
            continue
        yield Checked("a join on the wrong key")
        matched = f"{left['rows'] - left['unmatched']:,} of {counted(left['rows'], 'row')}"
        seen = (
            f"The join matches {' and '.join(left['key'])} of {left['table']} with "
            f"{' and '.join(right['key'])} of {right['table']}, and finds {matched}."
        )
        for keys in _better_keys(left, right, node, ours, theirs):
            yield Trial(
                kind="wrong_join_key",
                tried="joining on another key",
                seen=seen,
                otherwise=f"Matching {keys[0]} with {keys[1]},",
                line=watched.script.line(node),
                codes=watched.script.with_keywords(node, **_on(*keys)),
                strong=True,
                cause="join_loses_rows",
            )
        if _are_own_keys((ours, left), (theirs, right)):
            yield Trial(
                kind="wrong_join_key",
                tried="",
                seen=f"{seen} Each of those numbers its own table's rows.",
                line=watched.script.line(node),
                strong=True,
                cause="join_loses_rows",
            )
        if left["unmatched"] and len(left["origins"]) == len(right["origins"]) == 1:
            yield from _other_spelling(watched, node, tables, left, right)


def _with_keys_table(side: Fact) -> Fact:
    """After an earlier join, a side's key may come from another table than its first."""
    return side | {"table": side["origins"][0][0]} if len(side["origins"]) == 1 else side


def _are_own_keys(*sides: tuple[InputTable, Fact]) -> bool:
    """Whether each side's key is the running number of another kind of thing."""
    for table, side in sides:
        key = side["key"][0]
        is_own = is_identifier(key) and _meaning(table, key) == _meaning(table, "id")
        cells = table.frame.get(key) if is_own and len(side["key"]) == 1 else None
        if cells is None or cells.dtype.kind != "i" or not cells.is_unique or cells.min() > 1:
            return False
    one, other = (_meaning(table, "id") for table, _ in sides)
    return other not in names_for(one) and all(entity_of(side["key"][0]) for _, side in sides)


def _better_keys(
    left: Fact, right: Fact, node: ast.Call, ours: InputTable, theirs: InputTable
) -> Iterator[tuple[str, str]]:
    used = (left["key"], right["key"])
    is_poor = left["unmatched"] > left["rows"] / 2 and right["unmatched"] > right["rows"] / 2
    is_implicit = len(used[0]) > 1 and not any("on" in (k.arg or "") for k in node.keywords)
    meanings = [_meaning(table, key[0]) for table, key in zip((ours, theirs), used, strict=True)]
    is_mismatched = all(is_identifier(key[0]) for key in used) and len(set(meanings)) > 1
    if not (is_poor or is_mismatched or (is_implicit and left["unmatched"])):
        return
    ids = (
        [c.name for c in columns_of(t, "integer", "text") if is_identifier(c.name)]
        for t in (ours, theirs)
    )
    for one, other in itertools.product(*ids):
        is_a_pair = _meaning(ours, one) == _meaning(theirs, other) and ([one], [other]) != used
        if is_a_pair and ours.frame[one].isin(theirs.frame[other]).mean() >= 0.5:
            yield one, other


def _meaning(table: InputTable, column: str) -> str:
    """A bare `id` stands for the table's own rows."""
    return entity_of(column) or singular(words_of(table.input.name)[-1])


def _on(one: str, other: str) -> dict[str, str]:
    if one == other:
        return {"on": repr(one), "left_on": "", "right_on": ""}
    return {"on": "", "left_on": repr(one), "right_on": repr(other)}


def _other_spelling(
    watched: Watched, node: ast.Call, tables: dict[str, InputTable], left: Fact, right: Fact
) -> Iterator[Trial]:
    (ours, one), (theirs, other) = left["origins"][0], right["origins"][0]
    keys, known = (tables[t].frame[c].dropna().unique() for t, c in ((ours, one), (theirs, other)))
    if max(len(keys), len(known)) > 50_000:
        return
    exact, by_key = set(known), {_key(each): each for each in known}
    changes = {k: by_key[_key(k)] for k in keys if k not in exact and _key(k) in by_key}
    if changes and all(isinstance(each, str) for each in (*changes, *changes.values())):
        column = column_text(tables[ours], one)
        old, new = next(iter(changes.items()))
        yield Trial(
            kind="other_spellings",
            tried="matching keys that are spelt differently",
            seen=f"{counted(len(changes), 'key')} of {ours} would match {theirs} but for the "
            f"spelling, such as {named([old])} and {named([new])}.",
            otherwise="With those matched",
            line=watched.script.line(node),
            codes=watched.script.after(f"{column} = {column}.replace({changes!r})"),
            strong=True,
            cause="join_loses_rows",
        )


def _key(value: Any) -> str:
    return spelling_key(str(value)).lstrip("0")
