"""Sets of real numbers, whether written as intervals, unions or inequalities."""

import re
from collections.abc import Callable
from typing import Any

import sympy

from .expressions import parse
from .shapes import Group, Named, Shape, outline, split

_RELATIONS = {"<": sympy.Lt, "<=": sympy.Le, r"\ne": sympy.Ne}


def same(prediction: Shape, gold: Shape, same_value: Callable[[Any, Any], bool]) -> bool:
    """Whether both describe one set. Raises if either describes none."""
    our_variables: set[Any] = set()
    their_variables: set[Any] = set()
    ours = _pieces(_region(prediction, our_variables))
    theirs = _pieces(_region(gold, their_variables))
    return (
        len(our_variables | their_variables) <= 1
        and len(ours) == len(theirs)
        and all(
            one[2:] == other[2:] and same_value(one[0], other[0]) and same_value(one[1], other[1])
            for one, other in zip(ours, theirs, strict=True)
        )
    )


def ascending(text: str) -> tuple[list[str], list[str]] | None:
    """The sides of a chain of inequalities from the least up, and the signs between them."""
    sides, signs = split(text, r"[<>]=?|\\ne\b"), re.findall(r"[<>]=?|\\ne\b", text)
    if not signs or len(signs) != len(sides) - 1:
        return None
    if all(sign.startswith(">") for sign in signs):
        return sides[::-1], [sign.replace(">", "<") for sign in reversed(signs)]
    return (sides, signs) if all(sign in _RELATIONS for sign in signs) else None


def _region(shape: Shape, variables: set[Any]) -> Any:
    match shape:
        case Named(value=value):
            return _region(value, variables)
        case Group(kind="()" | "[]" | "(]" | "[)" as kind, items=(str(low), str(high))):
            interval = sympy.Interval(parse(low), parse(high), kind[0] == "(", kind[1] == ")")
            if interval.is_empty:
                raise ValueError("a pair, not an interval")
            return interval
        case Group(kind=kind, items=items) if kind in ("", "{}", "union"):
            parts = [_region(item, variables) for item in items]
            # Conditions side by side hold together, unless they can't: "x < 1, x > 3".
            both = sympy.Intersection(*parts) if kind == "" else sympy.S.EmptySet
            return sympy.Union(*parts) if both.is_empty else both
        case str():
            return _text_region(shape, variables)
    raise ValueError("not a set of numbers")


def _text_region(text: str, variables: set[Any]) -> Any:
    for sign, combine in (
        (r"\\setminus|\\backslash|(?:(?<=\{R\})|(?<=\\\})) ?-", sympy.Complement),
        (r"\\cap\b|&", sympy.Intersection),
    ):
        if len(parts := split(text, sign)) > 1:
            return combine(*(_region(outline(part), variables) for part in parts))
    if not (chain := ascending(text)):
        return sympy.FiniteSet(parse(text))
    sides = [parse(side) for side in chain[0]]
    (variable,) = set().union(*(side.free_symbols for side in sides))
    variables.add(variable)
    return sympy.Intersection(
        *(
            sympy.solveset(_RELATIONS[sign](left, right), variable, sympy.S.Reals)
            for left, sign, right in zip(sides, chain[1], sides[1:], strict=False)
            if not (left.is_infinite or right.is_infinite)
        ),
        sympy.S.Reals,
    )


def _pieces(region: Any) -> list[tuple[Any, Any, bool, bool]]:
    """The region's intervals and points from left to right: both ends, and which are open."""
    pieces = []
    for part in region.args if isinstance(region, sympy.Union) else [region]:
        if isinstance(part, sympy.Interval):
            pieces.append((part.start, part.end, bool(part.left_open), bool(part.right_open)))
        elif part.is_FiniteSet:
            pieces += [(point, point, False, False) for point in part]
        else:
            raise ValueError("not made of intervals and points")
    return sorted(pieces, key=lambda piece: float(piece[0]))
