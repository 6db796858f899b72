"""Bounds and directions that are not the question's."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import Script, called_name, receiver
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.words import HIGH, OTHER_BOUND, bound_said, end_said, found_in

_SIGNS: dict[type[ast.cmpop], str] = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="}
_LOWEST = {"idxmax": "idxmin", "argmax": "argmin", "nlargest": "nsmallest", "max": "min"}
_OTHER_END = _LOWEST | {low: high for high, low in _LOWEST.items()}
_TURNS_THE_ORDER = {"diff", "pct_change", "rank", "sub", "div", "sort_values", "sorted"}


def bounds(watched: Watched) -> Iterator[Offer]:
    script = watched.script
    for test in script.nodes:
        match test:
            case ast.Compare(left, [op], [ast.Constant(int() | float()) as number]):
                other = OTHER_BOUND.get(_SIGNS.get(type(op), ""))
                said = other and bound_said(watched.wording, script.text(number), other)
                if said and not _is_negated(script, test):
                    mended = f"{script.operand(left)} {other} {script.text(number)}"
                    yield Trial(
                        kind="wrong_bound",
                        tried="the bound as the question words it",
                        seen=f'The question says "{said}", and the program tests '
                        f"{_SIGNS[type(op)]} {script.text(number)}.",
                        otherwise=f"With {other}",
                        line=script.line(test),
                        codes=script.replacing((test, mended)),
                        strong=True,
                    )


def _is_negated(script: Script, node: ast.AST | None) -> bool:
    while node := node and script.parent(node):
        if isinstance(node, ast.UnaryOp):
            return True
    return False


def directions(watched: Watched) -> Iterator[Offer]:
    script, calls = watched.script, list(watched.script.calls(*_OTHER_END))
    is_turned = any(isinstance(node, ast.Sub | ast.USub | ast.Div) for node in script.nodes)
    numbers = [column for _, column in watched.columns("integer", "decimal")]
    # The largest expense is the lowest amount, where money that goes out is negative.
    is_turned |= any((column.low or "").startswith("-") for column in numbers)
    if len(calls) != 1 or is_turned or not _TURNS_THE_ORDER.isdisjoint(script.names):
        return
    (call,), name = calls, called_name(calls[0])
    is_count = not {"size", "count", "value_counts", "nunique"}.isdisjoint(script.names)
    measures = [column.name for _, column in watched.columns("integer", "decimal", "date")]
    said, is_high = end_said(watched.wording, measures, is_count=is_count)
    if said and is_high != (name in _LOWEST):
        yield Trial(
            kind="wrong_direction",
            tried="the other end of the order",
            seen=f'The question says "{said}", and the program takes the '
            f"{'lowest' if is_high else 'highest'}.",
            otherwise="From the other end",
            line=script.line(call),
            codes=script.renaming(call, _OTHER_END[name]),
            cause="tie",
        )


def falls(watched: Watched) -> Iterator[Offer]:
    """The largest fall is the lowest change, and not the highest."""
    script, calls = watched.script, list(watched.script.calls(*_OTHER_END))
    said = found_in(watched.wording, rf"({HIGH})( [\w-]+)? (fall|drop|decrease|decline)s?")
    is_turned = any(isinstance(node, ast.Sub | ast.USub | ast.Lt) for node in script.nodes)
    is_turned |= not {"abs", "mul", "negative"}.isdisjoint(script.names)
    is_turned |= "ascending" in {getattr(node, "arg", "") for node in script.nodes}
    has_changes = not {"diff", "pct_change"}.isdisjoint(script.names)
    if not said or is_turned or not has_changes or len(calls) != 1:
        return
    if (name := called_name(calls[0])) in _LOWEST:
        yield Trial(
            kind="wrong_direction",
            tried="the other end of the order",
            seen=f'The question says "{said}", and the program takes the largest rise.',
            otherwise="From the other end",
            line=script.line(calls[0]),
            codes=script.replacing((calls[0], f"(-{script.operand(receiver(calls[0]))}.min())"))
            if name == "max" and isinstance(calls[0].func, ast.Attribute) and not calls[0].args
            else script.renaming(calls[0], _LOWEST[name]),
            strong=True,
            cause="tie",
        )
