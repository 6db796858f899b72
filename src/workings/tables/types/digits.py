"""The shapes and digits of many cells at once, from a matrix with a row of bytes for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def shapes_of(matrix: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The cells with nines for their digits, apart from a leading zero."""
    values = matrix - np.uint8(ord("0"))
    is_digit = values < 10
    follows_digit = np.empty_like(is_digit)
    follows_digit.reshape(-1)[1:] = is_digit.reshape(-1)[:-1]
    follows_digit[:, 0] = False
    as_nine = is_digit & (follows_digit | (values > 0))
    shapes: NDArray[np.uint8] = matrix + as_nine.view(np.uint8) * (np.uint8(9) - values)
    return shapes


def digits_of(matrix: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Each cell's digits as one integer, or -1 if that would have well over 18."""
    values: NDArray[Any] = np.ascontiguousarray(matrix.T) - np.uint8(ord("0"))
    is_digit = (values < 10).view(np.uint8)
    values, powers = values * is_digit, is_digit * np.uint8(9) + np.uint8(1)
    for kind in (
        np.uint8,
        np.uint16,
        np.uint32,
    ):  # join neighbours, in the narrowest type that fits
        if len(values) > 1:
            right = powers[1::2].astype(kind, copy=False)
            values, powers = values[::2] * right + values[1::2], powers[::2] * right
    digits: NDArray[np.int64] = values[0].astype(np.int64)
    for at in range(1, len(values)):
        too_long = at > 1 and (digits < 0) | (digits * powers[at].astype(float) > 1.1e18)
        digits = digits * powers[at] + values[at]
        if np.any(too_long):
            digits[too_long] = -1
    return digits
