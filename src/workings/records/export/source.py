"""Values and words as Python source. Whatever a record holds stays data or a comment."""

import datetime
import functools
import keyword
import math
import textwrap
from decimal import Decimal
from fractions import Fraction
from importlib import resources
from typing import Any

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.core.values import is_frame, is_series, plain, to_digits

_WIDTH = 96


class CantExportError(UsageError):
    """A record can't be made into code that gives its value."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"This record can't be a script or a notebook: {why}. "
            "Export it as Markdown or HTML, or run it with `workings replay`."
        )


def literal(value: Any) -> str:
    """An expression for a value. It calls modules by the names that `script` imports them as."""
    if is_frame(value):
        columns = "".join(f"    {_series(cells)},\n" for _, cells in value.items())
        table = f"_pandas.concat([\n{columns}], axis=1)" if columns else "_pandas.DataFrame()"
        return table + _index(value)
    if is_series(value):
        return _series(value) + _index(value)
    if type(value).__name__ == "ndarray":
        return f"_numpy.array({literal(plain(value))}, dtype={str(value.dtype)!r})"
    match value := plain(value):
        case None | bool() | str() | bytes():
            return repr(value)
        case int():
            return to_digits(value) if value.bit_length() < 10_000 else hex(value)
        case float():
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        case complex():
            return f"complex({literal(value.real)}, {literal(value.imag)})"
        case Decimal():
            return f"_decimal.Decimal('{value}')"
        case Fraction():
            return f"_fractions.Fraction({literal(value.numerator)}, {literal(value.denominator)})"
        case datetime.datetime() if getattr(value, "nanosecond", 0):
            return f"_pandas.Timestamp({value.isoformat()!r})"
        case datetime.timedelta() if getattr(value, "nanoseconds", 0):
            return f"_pandas.Timedelta({str(value)!r})"
        case datetime.datetime() | datetime.date() | datetime.time():
            kinds = (datetime.datetime, datetime.date, datetime.time)
            kind = next(each.__name__ for each in kinds if isinstance(value, each))
            return f"_datetime.{kind}.fromisoformat({value.isoformat()!r})"
        case datetime.timedelta():
            return f"_datetime.timedelta({value.days}, {value.seconds}, {value.microseconds})"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
        case set() | frozenset():
            return f"{type(value).__name__}({literal(list(value))})"
        case dict():
            return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    raise CantExportError(f"it needs a {type(value).__name__} value, which can't be written out")


def text_block(text: str) -> str:
    """A text as a literal that keeps its lines, where that is safe."""
    is_plain = text == printable(text) and '"""' not in text and "\\" not in text
    return f'"""\n{text}\n"""' if is_plain else repr(text)


def comment(text: str) -> str:
    """A text as comment lines, which nothing in it can end."""
    lines = printable(text).splitlines() or [""]
    wrapped = (part for line in lines for part in textwrap.wrap(line, _WIDTH) or [""])
    return "\n".join(f"# {line}".rstrip() for line in wrapped)


def identifier(name: str) -> str:
    """A name from a record, which is about to be written as code."""
    if not name.isidentifier() or keyword.iskeyword(name):
        raise CantExportError(f"{name[:60]!r} is not a name that Python can use")
    return name


@functools.cache
def source_of(package: str, name: str) -> str:
    """The text of one of our own modules."""
    return (resources.files(package) / f"{name}.py").read_text(encoding="utf-8")


def _series(values: Any) -> str:
    cells = zip(values.tolist(), values.isna().tolist(), strict=True)
    listed = literal([None if is_missing else cell for cell, is_missing in cells])
    return f"_pandas.Series({listed}, name={literal(values.name)}, dtype={str(values.dtype)!r})"


def _index(values: Any) -> str:
    import pandas

    labels = values.index
    if labels.names == [None] and labels.equals(pandas.RangeIndex(len(labels))):
        return ""
    levels = [_series(labels.get_level_values(n).to_series()) for n in range(labels.nlevels)]
    if len(levels) == 1:
        return f".set_axis(_pandas.Index({levels[0]}))"
    return f".set_axis(_pandas.MultiIndex.from_arrays([{', '.join(levels)}]))"
