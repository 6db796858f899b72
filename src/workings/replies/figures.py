"""Numbers as they are written in prose."""

import os
import re
from decimal import Decimal

from workings.core.values import from_digits

FIGURE = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")


def number_or_text(text: str) -> int | float | Decimal | str:
    """The number that a text is, with every digit, or else the text. `007` is text."""
    text = text.strip()
    if not re.fullmatch(r"-?(0|[1-9]\d{0,99999}|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", text, re.ASCII):
        return text
    digits = text.replace(",", "")
    if "." not in digits:
        return from_digits(digits)
    return float(digits) if repr(float(digits)) == digits else Decimal(digits)


def is_miscopy(written: str, original: str) -> bool:
    """Whether a long number was copied with one digit added, lost, changed or swapped."""
    first, second = (text.replace(",", "") for text in (written, original))
    if first == second or len(second) < 4 or not all(map(FIGURE.fullmatch, (first, second))):
        return False
    shared = len(os.path.commonprefix((first, second)))  # noqa: RUF071 - these are not paths
    first, second = first[shared:], second[shared:]
    return (
        first[1:] in (second, second[1:])
        or first == second[1:]
        or first[1::-1] + first[2:] == second
    )
