"""Any answer in the one form that is compared: text, or a kind of group followed by its parts."""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from workings.core.values import (
    Opaque,
    Symbolic,
    decode,
    encode,
    is_frame,
    is_series,
    plain,
    to_digits,
)

Form: TypeAlias = str | list[Any]

_DURATIONS = (("days", 86400), ("hours", 3600), ("minutes", 60))


class NotComparable(ValueError):
    """A value equals nothing, not even itself."""


def to_form(value: Any) -> Form:
    """Write `value` so that the comparison can read it. No method of its own decides equality."""
    try:
        return _form(value)
    except NotComparable:
        raise
    except (RecursionError, ValueError) as error:
        raise NotComparable("it is too large or too deeply nested") from error


def size(form: Form) -> int:
    """The number of characters in `form`."""
    return len(form) if isinstance(form, str) else 1 + sum(map(size, form[1:]))


def show(form: Form, limit: int = 60) -> str:
    """A short text of `form`, for a verdict's reason."""
    if isinstance(form, str):
        text = form
    elif form[0] == "named":
        text = f"{form[1]} = {show(form[2])}"
    else:
        brackets = form[0] if len(form[0]) == 2 else "[]"
        text = brackets[0] + ", ".join(map(show, form[1 : limit // 2])) + brackets[1]
    return text if len(text) <= limit else f"{text[: limit - 20]}…{text[-19:]}"


def _form(value: Any) -> Form:
    if is_frame(value) or is_series(value):
        value = value.to_numpy(dtype=object).tolist()
    match value := plain(value):
        case str():
            return str.__str__(value)
        case None | bool():
            return str(value)
        case int():
            return to_digits(int(value))
        case float() | Decimal() | complex() if _is_nan(value):
            raise NotComparable("it is not a number (NaN)")
        case float():
            return _float(float(value))
        case Decimal():
            return str(value)
        case Fraction():
            return f"{to_digits(value.numerator)}/{to_digits(value.denominator)}"
        case complex():
            real = _float(value.real)
            return f"{real} + {_float(value.imag)}*I" if value.imag else real
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return _duration(value)
        case bytes():
            return value.decode(errors="replace")
        case Symbolic():
            return value.text
        case Opaque():
            raise NotComparable(f"it is a {value.type_name[:40]} object, not a value")
        case Mapping():
            return ["{}", *(["named", _name(key), _form(item)] for key, item in value.items())]
        case list():
            return ["list", *map(_form, value)]
        case tuple():
            return ["()", *map(_form, value)]
        case set() | frozenset():
            return ["{}", *sorted(map(_form, value), key=str)]
    return _form(decode(encode(value)))  # a caller's own SymPy object, say


def _is_nan(number: float | Decimal | complex) -> bool:
    return number.is_nan() if isinstance(number, Decimal) else number != number


def _float(number: float) -> str:
    """Past 2**53 the shortest digits are not the value: 2.0**60 would end in 000."""
    text = repr(number)
    return to_digits(int(number)) if "e+" in text and text.index("e") > 16 else text


def _duration(span: datetime.timedelta) -> str:
    if nanoseconds := getattr(span, "nanoseconds", 0):  # pandas has them
        microseconds = (span.days * 86400 + span.seconds) * 10**6 + span.microseconds
        return f"{Decimal(microseconds * 1000 + nanoseconds).scaleb(-9):f} seconds"
    seconds = span.total_seconds()
    unit, length = next((each for each in _DURATIONS if seconds % each[1] == 0), ("seconds", 1))
    return f"{seconds / length} {unit}"


def _name(key: Any) -> str:
    return show(_form(key), 1000)
