"""A value as the plain JSON data that other programs expect."""

import base64
import datetime
import functools
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.values import is_frame, is_series, plain
from workings.formats.floats import without_noise
from workings.formats.grid import as_grid
from workings.formats.text import as_text, in_order

_READABLE_BITS = 14_000  # Python's own JSON reader refuses a number of over 4,300 digits


def as_data(value: Any, *, keep_noise: bool = False) -> Any:
    """Return strict JSON data. What a JSON number can't hold exactly becomes text."""
    data = functools.partial(as_data, keep_noise=keep_noise)
    text = functools.partial(as_text, all_digits=True)
    if is_series(value) and len(as_grid(value).header) == 2 and value.index.is_unique:
        return data(dict(map(tuple, as_grid(value).rows)))
    if is_frame(value) or is_series(value):
        return data(as_grid(value).records())
    match value := plain(value):
        case None | bool() | str():
            return value
        case int() if value.bit_length() < _READABLE_BITS:
            return value
        case float() if math.isfinite(value):
            return value if keep_noise else without_noise(value)
        case Decimal() if value.is_finite() and Decimal(repr(float(value))) == value:
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case Fraction() if value.denominator == 1:
            return data(value.numerator)
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.datetime():
            return text(value).replace(" ", "T")
        case list() | tuple():
            return [data(item) for item in value]
        case set() | frozenset():
            return [data(item) for item in in_order(value)]
        case dict() if len({text(key) for key in value}) == len(value):
            return {text(key): data(item) for key, item in value.items()}
        case dict():  # keys such as 1 and "1" would overwrite each other
            return data(list(value.items()))
    return text(value)
