from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workings.inputs.prelude.money import as_decimal, round_money

amounts = st.integers(-(10**11), 10**11).map(lambda cents: Decimal(cents) / 100)
rates = st.sampled_from(["1.07", "0.19", "0.5", "1.0825", "0.85"]).map(Decimal)


def to_cents(number):
    return number.quantize(Decimal("0.01"), ROUND_HALF_UP)


@given(amounts, rates)
def test_a_product_of_floats_rounds_as_the_decimals_do(amount, rate):
    assert round_money(float(amount) * float(rate)) == to_cents(amount * rate)


@pytest.mark.parametrize("start", [-100_000, 10**9])
def test_every_half_cent_in_a_long_column_rounds_away_from_zero(start):
    cents = np.arange(start, start + 200_000)
    exact = np.sign(cents) * ((abs(cents) * 107 + 50) // 100)
    rounded = round_money(pd.Series(cents / 100) * 1.07)
    assert (rounded == exact / 100).all()
    assert round_money(rounded.sum()) == Decimal(int(exact.sum())) / 100


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1000.005 - 1000, "0.01"),
        (-0.001, "0.00"),
        (np.int64(3), "3.00"),
        (Fraction(1, 8), "0.13"),
        (Decimal("1e30") + 0, "1" + "0" * 30 + ".00"),
        (9876543210987.65, "9876543210987.65"),
    ],
)
def test_any_number_is_rounded(value, text):
    assert str(round_money(value)) == text


def test_what_is_not_a_number_passes_through():
    frame = pd.DataFrame({"who": ["a", "b"], "n": [1, 2], "x": [1.005, None]})
    rounded = round_money(frame)
    assert list(rounded["who"]) == ["a", "b"] and list(rounded["n"]) == [1, 2]
    assert rounded["x"][0] == 1.01 and pd.isna(rounded["x"][1])
    assert round_money({"a": [0.125, "b"]}) == {"a": [Decimal("0.13"), "b"]}
    assert list(round_money(np.array([0.125]))) == [0.13]


def test_decimals_mix_with_floats_and_skip_gaps():
    column = as_decimal(pd.Series([0.1, None, 0.2]))
    assert (column * 3.0).sum() == Decimal("0.9")
    assert 1.5 * as_decimal(0.1) + 0.05 == 0.2
    assert {as_decimal(2): "two"}[2] == "two"
