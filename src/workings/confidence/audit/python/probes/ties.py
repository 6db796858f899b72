"""A tie that is broken by chance."""

import ast
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import Script, called_name, receiver
from workings.confidence.audit.python.slicing import root_name
from workings.confidence.audit.python.watched import Fact, Watched

_PLAIN_PICKS = ("max", "min", "sorted", "sort", "most_common", "nlargest", "nsmallest")
_OR_EQUAL = {ast.Gt: ">=", ast.GtE: ">", ast.Lt: "<=", ast.LtE: "<"}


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
    for edit in _best_so_far(script):
        yield _tie("Several items tie", script, edit[0], script.replacing(edit))
    if (
        watched.steps("pick", "head", "nlargest", "nsmallest")
        or {"idxmax", "idxmin"} & script.names
    ):
        yield Checked("ties")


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
    if is_keyed and called_name(call) == "sort" and isinstance(call.func, ast.Attribute):
        return call, f"{script.text(receiver(call))}.reverse(); {script.text(call)}"
    if is_keyed and call.args and isinstance(call.func, ast.Name | ast.Attribute):
        items = call.args[-1]
        if len(call.args) == 1 + called_name(call).startswith("n"):
            return items, f"list({script.text(items)})[::-1]"
    return None


def _best_so_far(script: Script) -> Iterator[tuple[ast.expr, str]]:
    """`if score > best: best = score` keeps the first of equals, and with `>=` the last."""
    for branch in (node for node in script.nodes if isinstance(node, ast.If)):
        inside = (each for statement in branch.body for each in ast.walk(statement))
        stored = {n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        if any(isinstance(each, ast.AugAssign) for each in branch.body):
            continue
        for test in ast.walk(branch.test):
            match test:
                case ast.Compare(left, [op], [right]) if type(op) in _OR_EQUAL:
                    if not stored.isdisjoint(root_name(right)):
                        yield (
                            test,
                            f"{script.text(left)} {_OR_EQUAL[type(op)]} {script.text(right)}",
                        )
