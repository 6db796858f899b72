"""A join that repeats rows, so that their amounts count more than once."""

import ast
import itertools
import re
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.lineage import condition_of
from workings.confidence.audit.python.script import Script, receiver
from workings.confidence.audit.python.watched import Fact, Watched, columns_of
from workings.confidence.audit.vocabulary import counted, is_per_item, named


def probe(watched: Watched) -> Iterator[Offer]:
    for fact, node in watched.facts("repeated_by_join"):
        yield from _summed_again(watched, fact, node)
    for fact, node in watched.facts("join"):
        if all(side["repeated_keys"] for side in fact["sides"]):
            yield from _many_to_many(watched, fact, node)
        yield Checked("rows that a join repeats")


def _summed_again(watched: Watched, fact: Fact, node: Any) -> Iterator[Trial]:
    script, key = watched.script, fact["join"]["key"]
    is_term = "term" in fact
    if (fact["join"]["is_looked_up"] or is_term) and all(map(is_per_item, fact["columns"])):
        return
    if fact.get("group") is not None:
        edit = _once_in_each_group(script, fact, watched.node(fact["group"]))
    elif is_term:
        if fact["selected_at"] is None or "sum" not in script.words:
            return
        table = script.operand(receiver(watched.node(fact["selected_at"])))
        term = (node.left, node.right)[fact["term"]]
        edit = term, f"{script.operand(term)}.mask({table}.duplicated({key!r}), 0)"
    elif fact["selected_at"] is not None:
        table = script.operand(receiver(watched.node(fact["selected_at"])))
        amounts = node.args[0] if node.args else receiver(node)
        keys = ", ".join(f"{table}[{each!r}]" for each in key)
        edit = amounts, f"{script.operand(amounts)}.groupby([{keys}]).first()"
    else:
        return
    yield Trial(
        kind="join_multiplies_rows",
        tried="counting each row once after a join",
        seen=f"The join to {fact['join']['other'] or 'another table'} repeats rows of "
        f"{fact['table']}: the {fact['function']} of {' and '.join(fact['columns'])} takes "
        f"{counted(fact['rows'], 'row')}, but only {fact['distinct']:,} are different rows of "
        f"{fact['table']}.",
        otherwise="Counting each once,",
        line=script.line(watched.node(fact["join"]["node"])),
        codes=script.replacing(edit),
        strong="sum" in fact["function"] and not is_term,
    )


def _once_in_each_group(script: Script, fact: Fact, grouping: Any) -> tuple[ast.expr, str]:
    rows, by = receiver(grouping), grouping.args[:1]
    if script.text(rows) == "pd":
        rows, by = grouping.args[0], []
    by += [each.value for each in grouping.keywords if each.arg in ("by", "index", "columns")]
    labels = [n.value for each in by for n in ast.walk(each) if isinstance(n, ast.Constant)]
    subset = list(dict.fromkeys([*fact["join"]["key"], *labels]))
    if not fact["labels"]:
        return rows, f"{script.operand(rows)}.drop_duplicates({subset!r})"
    # Other columns may be added up beside it, and need all their rows.
    once = (f"{c!r}: lambda t: t[{c!r}].mask(t.duplicated({subset!r}))" for c in fact["labels"])
    return rows, f"{script.operand(rows)}.assign(**{{{', '.join(once)}}})"


def _many_to_many(watched: Watched, fact: Fact, node: ast.Call) -> Iterator[Trial]:
    """Neither side's key is unique. The smaller was probably meant to be a list to look up in."""
    script, (left, right) = watched.script, fact["sides"]
    lookup, main = (right, left) if right["rows"] <= left["rows"] else (left, right)
    if left["table"] == right["table"] or _is_narrowed(watched, fact):
        return
    is_method = script.text(receiver(node)) not in ("pd", "pandas")
    operands = [receiver(node), *node.args] if is_method else node.args
    if len(operands) < 2:
        return
    table, key = operands[lookup is right], " and ".join(lookup["key"] or main["key"] or ["key"])
    once = f"{script.operand(table)}.drop_duplicates({lookup['key']!r}, keep='last')"
    if lookup["key"] is None:
        once = f"{script.operand(table)}.loc[lambda rows: ~rows.index.duplicated(keep='last')]"
    yield Trial(
        kind="join_multiplies_rows",
        tried="joining to one row for each key",
        seen=f"{lookup['table'] or 'A table'} has several rows for one {key} "
        f"({named(lookup['repeated_keys'][:3])}), so the join turns "
        f"{counted(main['rows'], 'row')} of {main['table']} into {fact['rows_out']:,}.",
        otherwise=f"With only the last row for each {key},",
        line=script.line(node),
        codes=script.replacing((table, once)),
        strong=True,
    )


def _is_narrowed(watched: Watched, join: Fact) -> bool:
    """Whether the program goes on to pick among the pairs, as it would for prices by date."""
    steps = watched.report["steps"]
    after = itertools.dropwhile(lambda step: step["node"] != join["node"], steps)
    tables = [{c.name for c in columns_of(table, "date")} for table in watched.tables]
    dates = set().union(*tables)
    return any(
        step["type"] in ("drop_duplicates", "pick")
        or (step["type"] == "group" and step["function"] in ("first", "last"))
        or (
            step["type"] == "filter"
            and not dates.isdisjoint(
                re.findall(r"\w+", condition_of(watched, watched.node(step["node"])))
            )
            and any(side["rows"] >= step["rows_out"] for side in join["sides"])
        )
        for step in after
    )
