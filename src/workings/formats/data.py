"""A value as the plain JSON data that other programs expect."""

import base64
import datetime
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.values import is_frame, is_series, plain
from workings.formats.grid import as_grid
from workings.formats.text import as_text, in_order, without_noise

_READABLE_BITS = 14_000  # Python's own JSON reader refuses a number of over 4,300 digits


def as_data(value: Any) -> Any:
    """Return strict JSON data. What a JSON number can't hold exactly becomes text."""
    if is_series(value) and len(as_grid(value).header) == 2 and value.index.is_unique:
        return as_data(dict(map(tuple, as_grid(value).rows)))
    if is_frame(value) or is_series(value):
        return as_data(as_grid(value).records())
    match value := plain(value):
        case None | bool() | str():
            return value
        case int() if value.bit_length() < _READABLE_BITS:
            return value
        case float() if math.isfinite(value):
            return without_noise(value)
        case Decimal() if value.is_finite() and Decimal(repr(float(value))) == value:
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case Fraction() if value.denominator == 1:
            return as_data(value.numerator)
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.datetime():
            return as_text(value).replace(" ", "T")
        case list() | tuple():
            return [as_data(item) for item in value]
        case set() | frozenset():
            return [as_data(item) for item in in_order(value)]
        case dict() if len({as_text(key) for key in value}) == len(value):
            return {as_text(key): as_data(item) for key, item in value.items()}
        case dict():  # keys such as 1 and "1" would overwrite each other
            return as_data(list(value.items()))
    return as_text(value)
