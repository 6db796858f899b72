# Exact amounts of money.
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import pandas as pd


class _Amount(Decimal):
    """A Decimal that also works with floats, taking each for the decimal that it stands for."""


def _mixing(name: str) -> Any:
    def operate(self: Decimal, *others: Any) -> Any:
        exact = [as_decimal(other) if isinstance(other, float) else other for other in others]
        result = getattr(Decimal, name)(self, *exact)
        return _Amount(result) if isinstance(result, Decimal) else result

    return operate


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(_Amount, f"__{_name}__", _mixing(f"__{_name}__"))
    setattr(_Amount, f"__r{_name}__", _mixing(f"__r{_name}__"))
for _name in ("neg", "abs", "round", "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(_Amount, f"__{_name}__", _mixing(f"__{_name}__"))


def as_decimal(value: Any) -> Any:
    """A number, or each number of a column, as the Decimal that was written."""
    if isinstance(value, pd.Series | pd.DataFrame):
        return value.astype(object).map(as_decimal)
    return _Amount("NaN" if pd.isna(value) else str(value))


def round_money(value: Any, places: int = 2) -> Any:
    """Round to the cent, halves away from zero, whatever noise floats have left.

    A number becomes a Decimal. A column of floats stays one, so that all of pandas works on it.
    """
    if isinstance(value, pd.DataFrame):
        return value.apply(round_money, places=places)
    if hasattr(value, "shape") and value.shape:
        return _round_column(value, places)
    if isinstance(value, dict):
        return {key: round_money(each, places) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [round_money(each, places) for each in value]
    if isinstance(value, bool) or not pd.api.types.is_number(value) or pd.isna(value):
        return value
    if pd.api.types.is_float(value):
        return as_decimal(f"{_round_column(pd.Series([value]), places)[0]:.{max(places, 0)}f}")
    wide = Context(prec=100, rounding=ROUND_HALF_UP)
    exact = value if isinstance(value, Decimal) else wide.divide(*map(int, _ratio(value)))
    return _Amount(wide.quantize(exact, Decimal(1).scaleb(-places)))


def _ratio(number: Any) -> tuple[Any, Any]:
    return number.numerator, number.denominator


def _round_column(column: Any, places: int) -> Any:
    if not isinstance(column, pd.Series):
        return _round_column(pd.Series(column), places).to_numpy()
    if column.dtype == object:
        return column.map(lambda each: round_money(each, places))
    if not pd.api.types.is_float_dtype(column):
        return column
    cents = column.astype("float64").abs() * 10.0**places
    # A half that came out as 0.4999999 is still a half: allow for a few bits of noise.
    noise = (cents * 1e-15).clip(1e-7, 1e-2)
    rounded = ((cents + 0.5 + noise) // 1).where(cents < 2**52, cents) / 10.0**places
    return rounded.mask(column.lt(0).fillna(False), -rounded) + 0.0
