"""Which of a float's last digits are rounding noise, and how a float is written."""

import math
from decimal import Decimal
from fractions import Fraction

_RELIABLE_DIGITS = 15  # any decimal of this length survives being a float
_NOISE_ULPS = 20  # units in the last place that a few dozen operations leave
_NOISE_ULPS_AT_POWER_OF_TWO = 4  # series and probabilities really do come this close to 1


def without_noise(number: float) -> float:
    """The short decimal that a float stands for, as 0.3 for 0.1 + 0.2, or else the float itself."""
    if not math.isfinite(number) or abs(number) >= 1e13 or _digits(number) < _RELIABLE_DIGITS:
        return number
    ulp = math.ulp(number)
    if abs((nearby := float(f"{number:.14g}")) - number) <= ulp:
        return nearby
    short = float(f"{number:.12g}")
    error = abs(short - number)
    if abs(math.frexp(short)[0]) == 0.5:
        is_noise = error <= _NOISE_ULPS_AT_POWER_OF_TWO * ulp
    else:
        # A difference of larger numbers keeps their coarser spacing, as in 100.1 - 100.
        spacing = 1 / Fraction(number).denominator
        is_cancellation = _digits(short) <= 8 and error <= min(spacing, 1e-9)
        is_noise = is_cancellation or error <= min(_NOISE_ULPS * ulp, 1e-6)
    return short if is_noise else number


def float_text(number: float, *, all_digits: bool = False) -> str:
    """A float without its noise: to 15 digits for a reader, unless that would look exact."""
    number = without_noise(number)
    if not all_digits and abs(number) < 1e13:
        rounded = float(f"{number:.{_RELIABLE_DIGITS}g}")
        number = rounded if _digits(rounded) >= _RELIABLE_DIGITS - 2 else number
    if 1e-9 <= abs(number) < 1e16:
        return f"{Decimal(repr(number)):f}".removesuffix(".0")
    return repr(number) if number else "0"


def _digits(number: float) -> int:
    return len(repr(number).partition("e")[0].replace(".", "").strip("-0"))
