"""Values to their JSON form, which `decoding` reads and `docs/reference/values.md` specifies."""

import base64
import dataclasses
import datetime
import enum
import itertools
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, MappingView
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .digits import to_digits
from .placeholders import Opaque, Symbolic

MAX_DEPTH = 60
MAX_LAZY_ITEMS = 1_000_000
SAFE_INTEGER = 2**53  # beyond it, most JSON readers round
_MAX_REPR = 2000
_FLOAT_BITS = 53


def encode(value: Any, depth: int = 0) -> Any:
    """Return `value` as strict JSON data that keeps its type and exact digits.

    Raises:
        ValueError: It is too deep, contains itself, or is endless.
    """
    kind = type(value)
    if value is None or kind is bool or kind is str:
        return value
    if kind is int:
        return value if abs(value) <= SAFE_INTEGER else _tag("int", to_digits(value))
    if kind is float:
        return value if math.isfinite(value) else _tag("float", repr(value))
    if depth > MAX_DEPTH:
        raise ValueError(f"the value contains itself, or is nested over {MAX_DEPTH} deep")
    # Libraries come first, since some of their types derive from Python's own.
    for library, encoder in _LIBRARIES:
        if _is_imported(library):
            encoded = encoder(sys.modules[library], value, depth + 1)
            if encoded is not NotImplemented:
                return encoded
    return _encode_standard(value, depth + 1)


def _is_imported(library: str) -> bool:
    """Not while another thread is still importing it: it lacks names, and has made no value."""
    module = sys.modules.get(library)
    return module is not None and not getattr(module.__spec__, "_initializing", False)


def _tag(name: str, value: Any, /, **more: Any) -> dict[str, Any]:
    return {"type": name, "value": value, **more}


def _each(items: Iterable[Any], depth: int) -> list[Any]:
    return [encode(item, depth) for item in items]


def _encode_standard(value: Any, depth: int) -> Any:
    match value:
        case list() | deque() | MappingView():
            return _each(value, depth)  # type: ignore[arg-type]
        case tuple():
            return _tag("tuple", _each(value, depth))
        case Mapping():
            return _tag("dict", [_each(pair, depth) for pair in value.items()])
        case set() | frozenset():
            name = "set" if isinstance(value, set) else "frozenset"
            return _tag(name, sorted(_each(value, depth), key=repr))
        case enum.Enum():
            return encode(value.value, depth)
        case int():
            return encode(int(value))
        case float():
            return encode(float(value))
        case str():
            return str.__str__(value)
        case Decimal():
            return _tag("decimal", str(value))
        case Fraction():
            return _tag("fraction", _each((value.numerator, value.denominator), depth))
        case complex():
            return _tag("complex", _each((value.real, value.imag), depth))
        case bytes() | bytearray():
            return _tag("bytes", base64.b64encode(value).decode())
        case datetime.datetime():
            return _tag("datetime", value.isoformat())
        case datetime.date():
            return _tag("date", value.isoformat())
        case datetime.time():
            return _tag("time", value.isoformat())
        case datetime.timedelta():
            parts = [value.days, value.seconds, value.microseconds]
            nanoseconds = getattr(value, "nanoseconds", 0)  # pandas has them
            return _tag("timedelta", [*parts, nanoseconds] if nanoseconds else parts)
        case Symbolic():
            approximation = encode(value.approximation)
            return _tag("symbolic", value.text, latex=value.latex, approximation=approximation)
        case Opaque():
            return _tag("opaque", value.text, name=value.type_name)
        case range() | Iterator() if not hasattr(value, "read"):
            items = list(itertools.islice(value, MAX_LAZY_ITEMS + 1))
            if len(items) > MAX_LAZY_ITEMS:
                raise ValueError(f"the value yields more than {MAX_LAZY_ITEMS:,} items")
            return _each(items, depth)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return encode({f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, depth)
    text = repr(value)
    text = text if len(text) <= _MAX_REPR else f"{text[:_MAX_REPR]}…"
    return encode(Opaque(type(value).__name__, text))


def _encode_numpy(numpy: Any, value: Any, depth: int) -> Any:
    if not isinstance(value, numpy.ndarray | numpy.generic):
        return NotImplemented
    array = numpy.asanyarray(value)
    kind = array.dtype.kind
    if kind in "SV" or hasattr(array, "mask") or (kind in "UO" and array.ndim == 0):
        return encode(array.tolist(), depth)
    if array.dtype.char in "gG":  # long doubles differ from machine to machine
        with numpy.errstate(all="ignore"):
            narrow = array.astype(float if kind == "f" else complex)
        if not numpy.array_equal(narrow, array, equal_nan=True):
            exact = (lambda item: Decimal(str(item))) if kind == "f" else str
            items = numpy.array([exact(item) for item in array.flat], dtype=object)
            return encode(items.reshape(array.shape), depth)
        array = narrow
    flat = numpy.asarray(array).ravel()
    items = _each((flat.astype("int64") if kind in "mM" else flat).tolist(), depth)
    dtype = "str" if kind in "UT" else array.dtype.name
    if isinstance(value, numpy.generic):
        return _tag("numpy", items[0], dtype=dtype)
    return _tag("array", items, dtype=dtype, shape=list(array.shape))


def _encode_pandas(pandas: Any, value: Any, depth: int) -> Any:
    def column(values: Any, name: Any) -> dict[str, Any]:
        cells = _each(values.tolist(), depth)
        return {"name": encode(name, depth), "dtype": str(values.dtype), "cells": cells}

    def index(labels: Any) -> list[dict[str, Any]] | None:
        if labels.names == [None] and labels.equals(pandas.RangeIndex(len(labels))):
            return None
        return [column(labels.get_level_values(n), name) for n, name in enumerate(labels.names)]

    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.DataFrame):
        columns = [column(values, name) for name, values in value.items()]
        return _tag("table", columns, index=index(value.index))
    if isinstance(value, pandas.Series):
        return _tag("series", column(value, value.name), index=index(value.index))
    if isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        return _each(value.tolist(), depth)
    if isinstance(value, pandas.Period | pandas.Interval):
        return str(value)
    return NotImplemented


def _encode_sympy(sympy: Any, value: Any, depth: int) -> Any:
    if not isinstance(value, sympy.Basic | sympy.MatrixBase):
        return NotImplemented
    if isinstance(value, sympy.Integer):
        return encode(int(value))
    if isinstance(value, sympy.Rational):
        return encode(Fraction(int(value.p), int(value.q)))
    if isinstance(value, sympy.Float):
        return encode(_real(value, value._prec))
    if value is sympy.true or value is sympy.false:
        return bool(value)
    if isinstance(value, sympy.Tuple):
        return encode(tuple(value), depth)
    return encode(Symbolic(str(value), sympy.latex(value), _approximate(value)))


def _approximate(expression: Any) -> float | complex | None:
    if not getattr(expression, "is_number", False):
        return None
    try:
        number = complex(expression.evalf(20))
    except (TypeError, ValueError, ArithmeticError):
        return None
    return number if number.imag else number.real


def _encode_mpmath(mpmath: Any, value: Any, depth: int) -> Any:
    if isinstance(value, mpmath.mpf):
        # A number keeps its bits after the `workdps` block that made it has ended.
        bits = max(mpmath.mp.prec, value.bc)
        with mpmath.workprec(bits):
            return encode(_real(value, bits))
    if not isinstance(value, mpmath.mpc):
        return NotImplemented
    real, imaginary = (_encode_mpmath(mpmath, part, depth) for part in (value.real, value.imag))
    texts = [each["value"] if isinstance(each, dict) else repr(each) for each in (real, imaginary)]
    if complex(value) == value:
        return encode(complex(value))
    text = f"{texts[0]} + {texts[1]}*I".replace("+ -", "- ")
    return encode(Symbolic(text, text.replace("*I", "i"), complex(value)))


def _real(number: Any, bits: int) -> float | Decimal:
    """A SymPy or mpmath float with the digits that it has: no fewer, and no more."""
    nearest = float(number)
    if str(number) in ("+inf", "inf", "-inf", "nan"):
        return nearest
    in_range = not number or sys.float_info.min <= abs(nearest) < math.inf
    if bits > _FLOAT_BITS or not in_range:
        return Decimal(str(number))
    return nearest if bits == _FLOAT_BITS else float(str(number))


def _encode_pydantic(pydantic: Any, value: Any, depth: int) -> Any:
    is_model = isinstance(value, pydantic.BaseModel)
    return encode(value.model_dump(), depth) if is_model else NotImplemented


def _encode_uuid(uuid: Any, value: Any, depth: int) -> Any:
    return str(value) if isinstance(value, uuid.UUID) else NotImplemented


_LIBRARIES = (
    ("numpy", _encode_numpy),
    ("pandas", _encode_pandas),
    ("sympy", _encode_sympy),
    ("mpmath", _encode_mpmath),
    ("pydantic.main", _encode_pydantic),
    ("uuid", _encode_uuid),
)
