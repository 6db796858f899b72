"""Seeded damage to text, JSON data, zipped files and the pages of a PDF, for `fuzz.py`."""

import copy
import datetime
import io
import re
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd

import workings
from workings.core.values import encode

PIECES = [
    *"\n\r\t\0\"'`,;|()[]{}<>$%€-+*/=:.#\\ 0\ufeff\u2212\u0663\u00b2\u00a0",
    *("```", "```python\n", "~~~", "<code>", "</code>", "<think>", "</think>", "\\boxed{", "\r\n"),
    *("answer = ", "The answer is ", "Total", "N/A", "1e999", "1,234.5", "1.234,5", "(12)", "007"),
    *("31/02/2026", "0001-01-01", "9999-12-31 23:59", "+25:00", "9" * 400, "(" * 300, " " * 3000),
]
ATOMS = [
    *(None, True, 0, -1, 1, 2**63, 10**30, -0.0, 1e308, "", "x", "\ud800", "NaN", "1e9999999999"),
    *("-Infinity", "object", "category", "str", "datetime64[Y]", "timedelta64[ns]", "float16"),
    *([], {}, [[]], [0], [2, -1], "line:9", "item:-1", "item:x", "0001-01-01T00:00:00+23:59"),
]
PAGE_FIGURES = [0, -1, -50, 0.0001, 6, 51, 600, 99999, 2**31, "9" * 38 + ".0", "9" * 50 + ".0"]
PAGE_TEXTS = [
    *("North", "12.50", "1.", "-", "Islands cost more", "", " ", "|", "# a", "€ ½ 😀", "9" * 400),
    *(r"\000", r"\002", r"\n", r"a\r\nb", r"\377\376", r"\255"),
    *("a) Tj 0 0 0 0 0 0 Tm (b", "a) Tj 0 1 -1 0 90 90 Tm (b", "a) Tj 0 Tz (b", "1) Tj -9 Tc (23"),
]
FRAME = pd.DataFrame(
    {"n": [1, 2], "x": [0.5, None], "d": pd.to_datetime(["2026-01-02", None]), "t": ["a", "b"]}
)
VALUES = [
    *(10**40, float("inf"), Decimal("1.50"), Fraction(1, 3), 1j, b"ab", {1, "a"}, {(1, 2): [3]}),
    *(datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), datetime.timedelta(1), datetime.time(3)),
    *(np.eye(2), np.float32(0.1), np.array(["2026-01-02"], "datetime64[D]"), np.array(["a"])),
    *(FRAME, FRAME.set_index(["t", "n"]), FRAME.x, {"total": 1, "rows": FRAME}, [{"a": 1}]),
    workings.Symbolic("pi", r"\pi", 3.14),
]


def damaged_text(rng, text):
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(text))
        end = start + rng.choice((0, 0, 1, 5, 40))
        middle = rng.choice((rng.choice(PIECES), "", text[start:end] * rng.choice((2, 50))))
        text = text[:start] + middle + text[end:]
    return text


def damaged_data(rng, data):
    root = [copy.deepcopy(data)]
    for _ in range(rng.randint(1, 3)):
        every = list(places(root))
        (holder, key), (other, other_key) = rng.choice(every), rng.choice(every)
        choices = [rng.choice(ATOMS), other[other_key], encode(rng.choice(VALUES))]
        if isinstance(holder[key], str):
            choices.append(damaged_text(rng, holder[key]))
        holder[key] = copy.deepcopy(rng.choice(choices))
        if holder is not root and rng.random() < 0.1:
            del holder[key]
    return root[0]


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def damaged_bytes(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + rng.randbytes(rng.choice((0, 1, 4))) + data[at + rng.choice((1, 4, 99)) :]


def drawn_page(rng):
    """Lines for `pdf` in tests/samples.py: a table, with some text at odd places and sizes."""

    def piece(left):
        is_odd = rng.random() < 0.15
        text = rng.choice(PAGE_TEXTS if is_odd else PAGE_TEXTS[:5])
        if is_odd:
            return rng.choice((left, *PAGE_FIGURES)), text, rng.choice((10, *PAGE_FIGURES))
        return left + rng.choice((0, 0, 3, 40)), text, 10

    columns = range(50, 550, rng.choice((30, 70, 200)))
    return [
        [piece(left) for left in columns if rng.random() < 0.7] for _ in range(rng.randint(0, 8))
    ]


def damaged_zip(rng, data):
    """Mostly a sound archive with one damaged member, since a bad checksum ends the reading."""
    if rng.random() < 0.2:
        return damaged_bytes(rng, data)
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(out, "w") as made:
        chosen = rng.choice([n for n in given.namelist() if "theme" not in n and "Props" not in n])
        for name in given.namelist():
            text = given.read(name).decode("latin-1")
            if name == chosen:
                text = damaged_text(rng, text) if rng.random() < 0.4 else _other_figure(rng, text)
            made.writestr(name, text.encode("latin-1", "replace"))
    return out.getvalue()


def _other_figure(rng, text):
    """XML stays well formed when only a number in it changes."""
    found = list(re.finditer(r"(?<=[>\"A-Z])\d+(?=[<\"])", text))
    if not found:
        return text
    place, figure = rng.choice(found), rng.choice(("0", "-1", "99999", "9" * 30, "", "1e999", "x"))
    return text[: place.start()] + figure + text[place.end() :]
