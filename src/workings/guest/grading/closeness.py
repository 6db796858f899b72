"""When two numbers count as the same. `docs/reference/grading.md` states these rules."""

from dataclasses import dataclass, replace
from fractions import Fraction

RELATIVE = Fraction(1, 10**6)
ABSOLUTE_CAP = Fraction(1, 1000)  # so that 1234567.5 is not 1234567
FLOAT_NOISE = Fraction(1, 10**14)
GOLD_DIGITS = 3
PREDICTION_DIGITS = 4
_RESIDUE = (Fraction(1, 10**18), Fraction(1, 10**12))


@dataclass(frozen=True, slots=True)
class Number:
    """A number as it was written.

    Attributes:
        step: For a decimal, the size of its last place. None for an exact form.
    """

    value: Fraction
    step: Fraction | None = None

    def times(self, factor: Fraction) -> "Number":
        return replace(self, value=self.value * factor, step=self.step and self.step * factor)

    def has_digits(self, count: int) -> bool:
        """Whether it is a decimal with at least `count` significant digits."""
        return self.step is not None and abs(self.value) >= self.step * 10 ** (count - 1)


def close(prediction: Number, gold: Number, tolerance: float | None) -> bool:
    """Whether two numbers are equal within `tolerance`, or by the default rules if it is None."""
    gap = abs(prediction.value - gold.value)
    if gap == 0:
        return True
    if tolerance is not None:
        return gap <= Fraction(repr(tolerance)) * abs(gold.value)
    if prediction.value.denominator == gold.value.denominator == 1:
        return False
    if prediction.step is None and gold.step is None:
        return False
    if gold.value == 0:
        # What is left of 0.1 + 0.2 - 0.3: tiny, and with a float's full run of digits.
        return prediction.has_digits(12) and _RESIDUE[0] < gap < _RESIDUE[1]
    size = max(abs(prediction.value), abs(gold.value))
    return (
        gap <= max(min(RELATIVE * size, ABSOLUTE_CAP), FLOAT_NOISE * size)
        or _is_rounding(gold, prediction, GOLD_DIGITS)
        or _is_rounding(prediction, gold, PREDICTION_DIGITS)
    )


def _is_rounding(short: Number, full: Number, digits: int) -> bool:
    """Whether `short` is `full` correctly rounded, and `full` has no short decimal of its own."""
    if short.step is None or not short.has_digits(digits):
        return False
    if (short.value / short.step / 10).denominator == 1 and short.value.denominator == 1:
        return False  # 785.0 is a whole number, not a rounding of 785.03
    runs_on = (full.value / short.step * 100).denominator != 1
    return runs_on and abs(short.value - full.value) <= short.step / 2
