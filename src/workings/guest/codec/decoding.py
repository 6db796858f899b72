"""Values from their JSON form. The input is untrusted: it builds data and never runs code."""

import base64
import datetime
import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .digits import from_digits
from .encoding import MAX_DEPTH
from .placeholders import Opaque, Symbolic

_MAX_FRACTION_BITS = 700_000  # reducing a fraction takes quadratic time
_MAX_TEXT_ARRAY_CHARACTERS = 50_000_000
_NUMBER_DTYPES = r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)"
_TIME_DTYPES = r"(datetime|timedelta)64(\[(Y|M|W|D|h|m|s|ms|us|ns)\])?"
_ARRAY_DTYPE = f"{_NUMBER_DTYPES}|{_TIME_DTYPES}|str|object"
_COLUMN_DTYPE = f"{_ARRAY_DTYPE}|U?Int(8|16|32|64)|Float(32|64)|boolean|string|category"


def decode(data: Any, revive: Callable[[Symbolic], Any] | None = None) -> Any:
    """Return the value that `encode` turned into `data`.

    Args:
        data: Parsed JSON.
        revive: Turns symbolic values back into expressions. For use inside a sandbox only.

    Raises:
        ValueError: `data` is not a value's JSON form.
    """
    try:
        return _Decoder(revive).value(data, 0)
    except (TypeError, LookupError, ArithmeticError, AttributeError, NotImplementedError) as error:
        raise ValueError(f"not a value's JSON form ({type(error).__name__})") from error


class _Decoder:
    def __init__(self, revive: Callable[[Symbolic], Any] | None) -> None:
        self._revive = revive

    def value(self, data: Any, depth: int) -> Any:
        if data is None or type(data) in (bool, int, float, str):
            return data
        if depth > MAX_DEPTH + 2:
            raise ValueError(f"the value is nested over {MAX_DEPTH} deep")
        if type(data) is list:
            return self._each(data, depth + 1)
        return self._tagged(data, depth + 1)

    def _each(self, items: Any, depth: int) -> list[Any]:
        if type(items) is not list:
            raise ValueError("expected a list of values")
        return [self.value(item, depth) for item in items]

    def _tagged(self, data: dict[str, Any], depth: int) -> Any:
        match data["type"], data["value"]:
            case "int", str(text):
                return from_digits(text)
            case "float", "inf" | "-inf" | "nan" as text:
                return float(text)
            case "decimal", str(text):
                return Decimal(text.replace("sNaN", "NaN"))
            case "fraction", parts:
                numerator, denominator = self._each(parts, depth)
                if min(numerator.bit_length(), denominator.bit_length()) > _MAX_FRACTION_BITS:
                    raise ValueError("a fraction has more than 200,000 digits above and below")
                return Fraction(numerator, denominator)
            case "complex", parts:
                real, imaginary = self._each(parts, depth)
                return complex(real, imaginary)
            case "bytes", str(text):
                return base64.b64decode(text, validate=True)
            case "datetime", str(text) if re.search(r"\.\d{7}", text):
                return _with_nanoseconds(text)
            case "date" | "time" | "datetime" as name, str(text):
                return getattr(datetime, name).fromisoformat(text)
            case "timedelta", [int(days), int(seconds), int(microseconds)]:
                return datetime.timedelta(days, seconds, microseconds)
            case "timedelta", [int(days), int(seconds), int(microseconds), int(nanoseconds)]:
                import pandas

                total = ((days * 86_400 + seconds) * 10**6 + microseconds) * 1000 + nanoseconds
                return pandas.Timedelta(total, unit="ns")
            case "tuple", items:
                return tuple(self._each(items, depth))
            case "set", items:
                return _set(set, self._each(items, depth))
            case "frozenset", items:
                return _set(frozenset, self._each(items, depth))
            case "dict", list(items):
                pairs = [(key, item) for key, item in (self._each(pair, depth) for pair in items)]
                return dict(pairs) if _can_be_keys([key for key, _ in pairs]) else pairs
            case "symbolic", str(text) if type(data["latex"]) is str:
                approximation = self.value(data["approximation"], depth)
                if not isinstance(approximation, float | complex | None):
                    raise ValueError("an approximation is not a number")
                symbolic = Symbolic(text, data["latex"], approximation)
                return self._revive(symbolic) if self._revive else symbolic
            case "opaque", str(text) if type(data["name"]) is str:
                return Opaque(data["name"], text)
            case "numpy", item:
                return _array([self.value(item, depth)], data["dtype"], [])[()]
            case "array", items:
                return _array(self._each(items, depth), data["dtype"], data["shape"])
            case "series", column:
                return self._indexed(self._series(column, depth), data["index"], depth)
            case "table", list(columns):
                return self._indexed(self._frame(columns, depth), data["index"], depth)
        raise ValueError(f"not a value's JSON form (type {str(data['type'])[:40]!r})")

    def _series(self, column: dict[str, Any], depth: int) -> Any:
        import pandas

        dtype = column["dtype"] if re.fullmatch(_COLUMN_DTYPE, column["dtype"]) else None
        cells = self._each(column["cells"], depth)
        return pandas.Series(cells, dtype=dtype, name=self.value(column["name"], depth))

    def _frame(self, columns: list[Any], depth: int) -> Any:
        import pandas

        series = [self._series(column, depth) for column in columns]
        if len({len(each) for each in series}) > 1:
            raise ValueError("a table's columns differ in length")
        frame = pandas.DataFrame(dict(enumerate(series)))
        frame.columns = pandas.Index([each.name for each in series])
        return frame

    def _indexed(self, values: Any, levels: Any, depth: int) -> Any:
        import pandas

        if levels is not None:
            labels = [self._series(level, depth) for level in levels]
            values.index = (
                pandas.Index(labels[0])
                if len(labels) == 1
                else pandas.MultiIndex.from_arrays(labels)
            )
        return values


def _with_nanoseconds(text: str) -> Any:
    import pandas

    datetime.datetime.fromisoformat(text)  # pandas would also read text that is not ISO 8601
    return pandas.Timestamp(text)


def _set(kind: Callable[[list[Any]], Any], items: list[Any]) -> Any:
    return kind(items) if _can_be_keys(items) else items


def _can_be_keys(keys: list[Any]) -> bool:
    """False if a set or dict would lose one, as when objects have become dicts or equal texts."""
    try:
        hashes = {hash(key) for key in keys}
    except TypeError:
        return False
    if len(keys) > 2000 and len(keys) > 20 * len(hashes):
        if all(type(key) is Opaque for key in keys):
            return False
        raise ValueError("too many keys share a hash")  # storing them would take quadratic time
    return len(hashes) == len(keys) or len(set(keys)) == len(keys)


def _array(items: list[Any], dtype: str, shape: list[int]) -> Any:
    import numpy

    if not re.fullmatch(_ARRAY_DTYPE, dtype):
        raise ValueError("an array has an unknown type")
    # An empty array of a huge shape costs nothing here, but would as nested lists.
    if len(shape) > 32 or math.prod(max(int(size), 1) for size in shape) > max(len(items), 10**6):
        raise ValueError("an array's shape does not fit its items")
    if dtype == "str":
        if max(map(len, items), default=0) * len(items) > _MAX_TEXT_ARRAY_CHARACTERS:
            raise ValueError("an array of text is too large")
        return numpy.array([str.__str__(item) for item in items], dtype=str).reshape(shape)
    if dtype.startswith(("datetime", "timedelta")):
        return numpy.fromiter(items, "int64").view(dtype).reshape(shape)
    return numpy.fromiter(items, dtype).reshape(shape)
