"""Wrong values that are near a given one, for finding out whether a checking program checks."""

import datetime
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.values import Symbolic, plain

_MOST_NEAR_MISSES = 6


def near_misses(value: Any) -> list[Any]:
    """Values of the same shape that differ from `value`; none if it has no such neighbours."""
    try:
        return _near(value)
    except ArithmeticError:  # at the very end of its type's range
        return []


def _near(value: Any) -> list[Any]:
    match value := plain(value):
        case bool():
            return [not value]
        case float() if not math.isfinite(value):
            return []
        case Decimal() if not value.is_finite():
            return []
        case int() | float() | Decimal() | Fraction():
            return _numbers_near(value)
        case Symbolic(text=text):
            return [Symbolic(f"({text}){change}", "") for change in ("*2 + 1", " - 1")]
        case datetime.date():
            return [value + datetime.timedelta(days=days) for days in (1, -1, 7)]
        case str() if value:
            return [other for other in (value[::-1], value[1:], value * 2) if other != value]
        case list() | tuple() | set() | frozenset():
            return [type(value)(each.values()) for each in near_misses(dict(enumerate(value)))]
        case dict():
            keys = list(value)
            # The ends first, since a careless loop misses one of them.
            tried = dict.fromkeys((*keys[:1], *keys[-1:], *keys[:_MOST_NEAR_MISSES]))
            altered = [
                value | {key: other} for key in tried for other in near_misses(value[key])[:1]
            ]
            return altered[:_MOST_NEAR_MISSES]
    return []


def _numbers_near(number: Any) -> list[Any]:
    is_countable = number == int(number) and (isinstance(number, int) or abs(number) < 1e9)
    step = 1 if is_countable else number / 100
    return [number + step, number - step, number * 2 or 2]  # a multiple meets many conditions
