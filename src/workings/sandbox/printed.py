"""A program's printed output as its value, for any backend."""

import re
from decimal import Decimal
from typing import Any

from workings.core.values import from_digits
from workings.guest.codec.digits import MAX_DIGITS

_WHOLE = re.compile(r"0|-?[1-9][0-9]*")
_FRACTIONAL = re.compile(
    r"-?(0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]{1,3})?|-?[1-9][eE][-+][0-9]{1,3}"
)


def as_number(text: str) -> Any:
    """The number that `text` is, with all its digits, or else the text. `007` stays text."""
    if len(text) > MAX_DIGITS:
        return text
    if _WHOLE.fullmatch(text):
        return from_digits(text)
    if _FRACTIONAL.fullmatch(text):
        exact = Decimal(text)
        return float(text) if Decimal(repr(float(text))) == exact else exact
    return text
