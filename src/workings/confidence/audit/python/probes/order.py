"""A tie that is broken by chance, and a first row of rows that are in no order."""

import ast
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import Script, called_name, receiver
from workings.confidence.audit.python.watched import Fact, Watched, columns_of
from workings.confidence.audit.vocabulary import counted
from workings.inputs import InputTable

_IN_SEQUENCE = {"shift", "diff", "pct_change", "rolling", "cumsum", "ffill", "bfill", "sample"}
_PLAIN_PICKS = ("max", "min", "sorted", "most_common", "nlargest", "nsmallest")


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.settles_order:
        return
    script = watched.script
    for fact, node in watched.facts("tie"):
        is_mode = isinstance(node, ast.Call) and called_name(node) == "mode"
        what = f"values occur {fact['at']:,} times each" if is_mode else f"rows tie at {fact['at']}"
        yield _tie(f"{fact['rows']:,} {what}", script, node, _other_of_tie(script, fact, node))
    for call in script.calls(*_PLAIN_PICKS):
        if edit := _reversed_items(script, call):
            yield _tie("Several items tie", script, call, script.replacing(edit))
    if (
        watched.steps("pick", "head", "nlargest", "nsmallest")
        or {"idxmax", "idxmin"} & script.names
    ):
        yield Checked("ties")
    if _IN_SEQUENCE.isdisjoint(script.names):
        tables = {table.input.name: table for table in watched.tables}
        for fact, node in watched.facts("unordered"):
            if fact["table"] in tables:
                yield from _unordered(watched, tables[fact["table"]], fact, node)


def _tie(seen: str, script: Script, node: ast.AST, codes: Any) -> Trial:
    return Trial(
        kind="tie",
        tried="breaking a tie the other way",
        seen=f"{seen}, and the program takes whichever comes first.",
        otherwise="With another of them",
        line=script.line(node),
        codes=codes,
    )


def _other_of_tie(script: Script, fact: Fact, node: Any) -> Any:
    rows = receiver(node)
    if "other" in fact:
        key = getattr(node, "slice", None)
        key = key.elts[0] if isinstance(key, ast.Tuple) else key
        if key is None:
            return script.replacing((node, f"{script.operand(rows)}.iloc[{fact['other']}]"))
        if not isinstance(key, ast.Slice):
            return script.replacing((key, str(fact["other"][0])))
        return script.replacing((node, f"{script.operand(rows)}.take({fact['other']})"))
    name = called_name(node)
    if name in ("nlargest", "nsmallest"):
        return script.with_keywords(node, keep="'last'")
    if name == "mode":
        return script.replacing((node, f"{script.text(node)}[::-1].reset_index(drop=True)"))
    if name.startswith("arg"):
        return script.replacing((node, str(fact["last"])))
    return script.replacing((rows, f"{script.operand(rows)}.iloc[::-1]"))


def _reversed_items(script: Script, call: ast.Call) -> tuple[ast.expr, str] | None:
    """Plain Python keeps the first of equals, so with the items reversed it keeps the last."""
    if called_name(call) == "most_common" and call.args:
        counter = script.operand(receiver(call))
        return receiver(call), f"type({counter})(dict(reversed({counter}.items())))"
    is_keyed = any(keyword.arg == "key" for keyword in call.keywords)
    if is_keyed and call.args and isinstance(call.func, ast.Name | ast.Attribute):
        items = call.args[-1]
        if len(call.args) == 1 + called_name(call).startswith("n"):
            return items, f"list({script.text(items)})[::-1]"
    return None


def _unordered(watched: Watched, table: InputTable, fact: Fact, node: Any) -> Iterator[Trial]:
    name, script = table.input.name, watched.script
    dates = [c.name for c in watched.named_in(table, "date") or columns_of(table, "date")]
    times = table.frame[dates[0]].dropna() if dates else None
    takes_oldest = fact.get("is_last") and watched.wording.wants_latest  # if the newest is first
    in_order = times is not None and (
        times.is_monotonic_increasing or (times.is_monotonic_decreasing and not takes_oldest)
    )
    seen = (
        f"The program picks by position among {counted(fact['rows'], 'row')} that it has not sorted"
    )
    if dates and watched.wording.wants_by_time:
        if in_order:
            return
        setup = f"{name} = {name}.sort_values({dates[0]!r}, kind='stable', ignore_index=True)"
        seen, otherwise = f"{seen}, and {name} is not in order of {dates[0]}.", "In that order"
    elif watched.wording.wants_by_time:
        return  # with no dates, the file's own order is the only one that there is
    else:
        setup = f"{name} = {name}.iloc[::-1].reset_index(drop=True)"
        seen, otherwise = f"{seen}, and they differ.", "With the rows in reverse order"
    yield Trial(
        kind="unordered_rows",
        tried="putting the rows in another order",
        seen=seen,
        otherwise=otherwise,
        line=script.line(node),
        codes=script.after(setup),
        strong=bool(dates) and watched.wording.wants_by_time,
    )
