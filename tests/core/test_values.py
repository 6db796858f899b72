import contextlib
import datetime
import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workings
from workings.core.values import decode, encode, from_digits, identical, to_digits
from workings.formats.documents import FORMATS

ATOMS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary(),
    st.decimals(allow_nan=False), st.fractions(), st.complex_numbers(allow_nan=False), st.dates(),
    st.datetimes(), st.times(), st.timedeltas(),
)  # fmt: skip
VALUES = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.sets(ATOMS) | st.dictionaries(ATOMS, inner)
    ),
    max_leaves=8,
)
TAGS = ["int", "fraction", "decimal", "dict", "set", "array", "numpy", "table", "series", "date"]
WORDS = st.sampled_from([*TAGS, "int8", "str", "object", "datetime64", "1", "x"])
FIELDS = st.sampled_from(["dtype", "shape", "index", "name", "cells"])
FORGED = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(
            lambda tag, value, more: {"type": tag, "value": value, **more},
            WORDS, inner, st.dictionaries(FIELDS, inner),
        )
    ),
    max_leaves=10,
)  # fmt: skip


def through_json(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)))


@given(VALUES)
def test_a_value_keeps_its_type_and_digits(value):
    back = through_json(value)
    assert back == value
    assert identical(back, value)


@given(VALUES)
def test_every_value_can_be_written_in_every_format(value):
    written = {name: write(value) for name, write in FORMATS.items()}
    json.loads(written["json"], parse_constant=pytest.fail)


@given(FORGED)
def test_forged_data_is_a_value_or_a_value_error(data):
    with contextlib.suppress(ValueError):
        assert identical(through_json(decode(data)), decode(data))


@given(st.integers(0, 30_000), st.integers())
def test_digits_of_any_length(power, offset):
    number = offset * 10**power - 1
    assert from_digits(to_digits(number)) == number
    assert to_digits(number) == f"{Decimal(number):f}"


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("3 ** 40", 3**40),
        ("Decimal('0.10')", Decimal("0.10")),
        ("complex(1, -2)", 1 - 2j),
        ("datetime.date(2026, 2, 28)", datetime.date(2026, 2, 28)),
        ("{(1, 2): {4, 9}}", {(1, 2): {4, 9}}),
        ("np.float32(0.1)", np.float32(0.1)),
        ("np.arange(4, dtype='int8').reshape(2, 2)", np.arange(4, dtype="int8").reshape(2, 2)),
        ("sympy.Rational(1, 3)", Fraction(1, 3)),
        ("sympy.sqrt(4)", 2),
        ("sympy.sqrt(2)", workings.Symbolic("sqrt(2)", "\\sqrt{2}", 2**0.5)),
        ("map(abs, [-1])", [1]),
        ("pd.Series({'a': 1.5}, name='kg')", pd.Series({"a": 1.5}, name="kg")),
    ],
)
def test_values_cross_the_sandbox(sandbox, code, value):
    run = sandbox.run(f"import datetime\nanswer = {code}")
    assert type(run.value) is type(value), run.error
    assert identical(run.value, value)


def test_a_table_keeps_its_columns_and_labels():
    frame = pd.DataFrame(
        {"n": pd.array([1, None], "Int64"), "due": [Decimal("1.10"), None], "who": ["a", None]},
        index=pd.Index(["x", "y"], name="key"),
    )
    pd.testing.assert_frame_equal(through_json(frame), frame)


@pytest.mark.parametrize("code", ["answer = []\nanswer.append(answer)", "itertools.count()"])
def test_an_endless_value_is_a_failure(sandbox, code):
    assert not sandbox.run(code).has_value


def test_keys_chosen_to_collide_are_refused():
    keys = [encode(n * (2**61 - 1)) for n in range(5000)]
    with pytest.raises(ValueError, match="share a hash"):
        decode({"type": "set", "value": keys})
