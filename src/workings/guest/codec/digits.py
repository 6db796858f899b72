"""Whole numbers of any size to and from decimal digits.

`str` and `int` refuse more than 4,300 digits unless the whole process is reconfigured, and take
quadratic time. Halving the number avoids both.
"""

import decimal

MAX_DIGITS = 2_000_000
_DIRECT_DIGITS = 600  # below the lowest limit that Python lets a process set
_DIRECT_BITS = 1900


def to_digits(number: int) -> str:
    """Write `number` in base ten."""
    if number.bit_length() <= _DIRECT_BITS:
        return str(number)
    if number.bit_length() > MAX_DIGITS * 3.32:
        raise ValueError(f"a whole number has more than {MAX_DIGITS:,} digits")
    exact = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX)

    def convert(part: int) -> decimal.Decimal:
        if part.bit_length() <= _DIRECT_BITS:
            return decimal.Decimal(part)
        half = part.bit_length() // 2
        high = part >> half
        return exact.fma(convert(high), exact.power(2, half), convert(part - (high << half)))

    return format(convert(number), "f")


def from_digits(text: str) -> int:
    """Read what `to_digits` wrote."""
    digits = text.removeprefix("-")
    if not (digits.isascii() and digits.isdigit()):
        raise ValueError("a whole number has something other than digits in it")
    if len(digits) > MAX_DIGITS:
        raise ValueError(f"a whole number has more than {MAX_DIGITS:,} digits")

    def convert(part: str) -> int:
        if len(part) <= _DIRECT_DIGITS:
            return int(part)
        half = len(part) // 2
        scale: int = 10**half
        return convert(part[:-half]) * scale + convert(part[-half:])

    return -convert(digits) if text.startswith("-") else convert(digits)
