"""Floats from 16 and 17 digits, as programs print them, rounded exactly and in bulk."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


def nearest_floats(digits: NDArray[np.int64], powers: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The float nearest each `digits / power`, and whether it prints as those digits again.

    So many digits don't fit a float, so the quotient is corrected by its exact remainder, which
    comes from Dekker's product of halves.
    """
    rounded = digits.astype(np.float64)
    quotients = rounded / powers
    products = quotients * powers
    (a, b), (c, d) = _halves(quotients), _halves(powers)
    errors = ((a * c - products) + a * d + b * c) + b * d
    remainders = (rounded - products) - errors + (digits - rounded.astype(np.int64))
    values = quotients + remainders / powers
    return values, np.abs(remainders - (values - quotients) * powers) < 0.4999


def _halves(values: Floats) -> tuple[Floats, Floats]:
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
