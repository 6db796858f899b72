"""Values that earlier releases changed on their way out of the sandbox.

The program's result was the same then, so a record that holds one still replays as identical.
"""

import datetime
import math
import sys
from decimal import Decimal
from typing import Any

from workings.core.values import identical, is_frame, is_series
from workings.formats import as_grid

_SPARE_BITS = 4  # SymPy keeps about this many beyond the digits that it shows


def same_result(recorded: Any, value: Any) -> bool:
    """Whether `recorded` is `value`, or what an earlier release would have kept of it."""
    if identical(recorded, value):
        return True
    changed = [(old, new) for old, new in _parts(recorded, value) if not identical(old, new)]
    return bool(changed) and all(_was_kept_as(old, new) for old, new in changed)


def _parts(old: Any, new: Any) -> list[tuple[Any, Any]]:
    """The corresponding cells of two values, as far as they have the same shape."""
    if type(old) is not type(new):
        return [(old, new)]
    if is_frame(old) or is_series(old):
        old, new = ([grid.header, *grid.rows] for grid in map(as_grid, (old, new)))
    elif isinstance(old, dict):
        old, new = list(old.items()), list(new.items())
    if isinstance(old, list | tuple) and len(old) == len(new):
        return [part for pair in zip(old, new, strict=True) for part in _parts(*pair)]
    return [(old, new)]


def _was_kept_as(old: Any, new: Any) -> bool:
    if getattr(new, "nanosecond", 0):  # a pandas Timestamp
        return isinstance(old, datetime.datetime) and old == new.replace(nanosecond=0)
    if getattr(new, "nanoseconds", 0):  # a pandas Timedelta
        return isinstance(old, datetime.timedelta) and old == new.floor("us")
    match old, new:
        case float(), Decimal():  # a SymPy float out of range, or a long decimal in JavaScript
            is_too_long = len(new.as_tuple().digits) > sys.float_info.dig
            is_in_range = sys.float_info.min <= abs(old) < math.inf
            return bool(new) and old == float(new) and (is_too_long or not is_in_range)
        case float(), float():  # a SymPy float of few digits was widened
            return math.isfinite(old) and any(_widens(old, new, n) for n in range(1, 12))
        case datetime.date(), "infinity" | "-infinity":
            return old.year == (datetime.MAXYEAR if new == "infinity" else datetime.MINYEAR)
    return False


def _widens(old: float, new: float, digits: int) -> bool:
    bits = round(digits * math.log2(10)) + _SPARE_BITS
    has_few_bits = math.ldexp(math.frexp(old)[0], bits).is_integer()
    # Its false digits run on far past the true ones, unlike those of a value such as 3.25.
    runs_on = len(Decimal(repr(float(old))).normalize().as_tuple().digits) > digits + 2
    return has_few_bits and runs_on and float(f"{old:.{digits}g}") == new
