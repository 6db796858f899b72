"""Seeded programs and values, and an exact form for comparing them without the codec."""

import contextlib
import datetime
import io
import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import sympy

IMPORTS = """\
import datetime, math, mpmath, sympy
import numpy as np, pandas as pd
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo
"""
TEXTS = ["007", "1e5", "1.10", "no", "null", "~", "2026-01-02", "12:30", "a,b", 'say "hi"', "é销😀"]
TEXTS += ["two\nlines", " padded ", "=1+1", "-", "<a&b>", "a|b", "0x1F", "1_000", "_x000D_", "NaN"]


def whole(rng):
    size = rng.choice([1, 4, 15, 16, 17, 19, 20, 40, 400])
    return rng.choice(
        [str(rng.randint(-(10**size), 10**size)), f"2**{rng.choice([53, 63, 64])} + 1"]
    )


def real(rng):
    short = f"{rng.randint(-(10**6), 10**6) / 10 ** rng.randint(0, 6)}"
    return rng.choice(
        [
            short,
            f"{short} * 1.1 + 0.2",
            f"{short} / 7",
            f"{rng.choice([-1, 1]) * rng.uniform(1, 9)!r}e{rng.randint(-320, 307)}",
            f"1 - 0.5 ** {rng.randint(20, 50)}",
            f"10 ** {rng.randint(3, 9)} + 1 / {rng.randint(3, 30_000)}",
            f"1e{rng.randint(-30, 30)}",
            "float('inf')",
        ]
    )


def decimal(rng):
    digits = rng.randint(-(10 ** rng.randint(1, 30)), 10**15)
    return f"Decimal('{digits}e{rng.choice([0, -1, -2, -2, -12, -25, 3, 400, -400])}')"


def moment(rng):
    day = f"{rng.randint(1700, 2250)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    part = rng.choice(["", ".5", ".123", ".123456", ".000000001", ".123456789"])
    clock = rng.choice(["00:00:00", "02:30:00", "23:59:59"])
    return rng.choice(
        [
            f"datetime.date.fromisoformat('{day}')",
            f"datetime.datetime.fromisoformat('{day} {clock}{part[:7]}')",
            f"datetime.datetime.fromisoformat('{day} 12:00').replace(tzinfo=ZoneInfo('Iran'))",
            f"pd.Timestamp('{day} {clock}{part}')",
            f"pd.Timestamp('{day} {clock}{part}+05:45')",
            f"np.datetime64('{day}T{clock}{part}')",
        ]
    )


def library_number(rng):
    n, digits = rng.randint(2, 999), rng.choice([3, 5, 15, 16, 30])
    return rng.choice(
        [
            f"sympy.N(sympy.sqrt({n}), {digits})",
            f"sympy.exp({rng.choice('+-')}{n}).evalf({digits})",
            f"sympy.Rational({n}, 7)",
            f"mpmath.exp({rng.choice('+-')}{n})",
            f"np.float32({n} / 1000)",
            f"np.float64({n} / 7)",
            f"np.uint64(2**64 - {n})",
            f"Fraction({whole(rng)}, {n})",
        ]
    )


def text(rng):
    return repr(rng.choice(TEXTS))


def span(rng):
    count = rng.randint(-(10**17), 10**17)
    return rng.choice([f"pd.Timedelta({count})", f"datetime.timedelta(microseconds={count})"])


CELLS = [whole, real, decimal, moment, library_number, text]


def cell(rng):
    return rng.choice(CELLS)(rng)


def table(rng):
    """Columns of one kind each, with gaps, and labels that must not be lost."""
    size = rng.randint(2, 4)
    index = rng.choice(
        [
            "None",
            f"range({(year := rng.randint(1950, 2030))}, {year + size})",
            f"pd.Index({rng.sample(range(100), size)}, name='k')",
            f"{rng.sample(TEXTS, size)}",
            f"pd.date_range('2026-03-28', periods={size}, tz='Europe/Berlin')",
            f"pd.MultiIndex.from_product([['a'], range({size})])",
        ]
    )
    columns = []
    for name in "xyz"[: rng.randint(1, 3)]:
        kind = rng.choice(CELLS)
        cells = ", ".join("None" if rng.random() < 0.15 else kind(rng) for _ in range(size))
        dtype = "object" if kind in (whole, library_number, moment) else None
        columns.append(f"{name!r}: pd.Series([{cells}], dtype={dtype}).array")
    typed = rng.choice(["'Int64'", "'Float32'", "'float32'", "'category'", "'timedelta64[ns]'"])
    numbers = [rng.randint(1, 999) / (1000 if "32" in typed else 1) for _ in range(size)]
    columns.append(f"'n': pd.Series({numbers}).astype({typed}).array")
    return f"pd.DataFrame({{{', '.join(columns)}}}, index={index})"


def value(rng, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice([cell, cell, cell, span, table])(rng)
    items = [value(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    keys = [rng.choice([whole, text, moment])(rng) for _ in items]
    return rng.choice(
        [
            f"[{', '.join(items)}]",
            f"({', '.join(items)},)",
            f"{{{', '.join(f'{key}: {item}' for key, item in zip(keys, items, strict=True))}}}",
            f"{{{', '.join(keys)}}}",
            f"np.array([{real(rng)}, {real(rng)}]).reshape(2, 1)",
        ]
    )


def program(rng, expression):
    """A program that leaves the expression in `result`, and gives it in one of three ways."""
    ending = rng.choice(["answer = result", "result", "def solution():\n    return result"])
    return f"{IMPORTS}result = {expression}\nprint(math.fsum([0.1] * 3), 7 // -2)\n{ending}"


def in_plain_python(code):
    """The `result` of one of these programs, and what it printed."""
    names, printed = {}, io.StringIO()
    with contextlib.redirect_stdout(printed):
        exec(code, names)
    return names["result"], printed.getvalue()


def exact(item):
    """What a value means: numbers as fractions, and times as nanoseconds."""
    if isinstance(item, pd.DataFrame):
        columns = [exact(list(cells.array)) for _, cells in item.items()]
        return "table", exact(list(item.index)), list(item.columns), columns
    if isinstance(item, dict):
        return "dict", [(exact(key), exact(each)) for key, each in item.items()]
    if isinstance(item, set):
        return "set", {exact(each) for each in item}
    if isinstance(item, list | tuple | np.ndarray):
        return type(item).__name__, tuple(map(exact, item))
    if isinstance(item, str):
        return item
    if item is None or pd.isna(item):
        return None
    if isinstance(item, datetime.date | np.datetime64):
        stamp = pd.Timestamp(item)
        return "moment", stamp.tz_localize(None).value, stamp.utcoffset()
    if isinstance(item, datetime.timedelta):
        microseconds = (item.days * 86_400 + item.seconds) * 10**6 + item.microseconds
        return "span", microseconds * 1000 + getattr(item, "nanoseconds", 0)
    return exact_number(item)


def exact_number(number):
    """A float stands for its shortest digits, and a library's for those that it prints."""
    if isinstance(number, sympy.Float | mpmath.mpf):
        is_double = getattr(number, "_prec", 53) == 53 and 2.3e-308 < abs(number) < 1.7e308
        number = float(number) if is_double else Decimal(str(number))
    if isinstance(number, float | np.floating):
        return Fraction(str(number)) if math.isfinite(number) else float(number)
    return Fraction(int(number)) if isinstance(number, np.integer) else Fraction(str(number))
