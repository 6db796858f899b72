"""What every rule is given (a `Case`), and what it gives back (a `Sign`)."""

import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

from workings.checks.analysis.flow import Flow
from workings.checks.question.parser import Question
from workings.checks.scope import Kind
from workings.core.values import Symbolic

# What a program prints is text, often a sentence. Signs of algebra or of a scale rule it out.
_ONE_NUMBER = re.compile(
    r"(?:[A-Za-z' ,]+[:= ] *)?(?P<sign>-)?[$€£]?(?P<number>\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d\d)?)"
    r"(?:/(?P<divisor>[1-9]\d*))?(?: (?!percent|thousand|\w+illion)[A-Za-z' ]+)?\.?",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Case:
    """A question, the flow of the program that answered it, and the program's value.

    Attributes:
        flow: None if the program can't be followed.
        kind: What kind of question and program these are, which decides the signs that count.
        number: The value as a float, if it is one real number.
    """

    question: Question
    flow: Flow | None
    kind: Kind
    value: Any
    number: float | None

    @property
    def result_line(self) -> int | None:
        """The line that makes the result."""
        return self.flow.result.bare.line if self.flow else None


@dataclass(frozen=True, slots=True)
class Sign:
    """One reason for doubt, not yet weighed.

    Attributes:
        name: `kind.variety`. The kind is a finding's; each variety has a weight of its own.
    """

    name: str
    message: str
    line: int | None


def as_number(value: Any) -> float | None:
    """A value as a float, if it is a real number, a text with just one, or a list of just one."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if type(value).__module__ == "numpy" and getattr(value, "size", 0) == 1:
        value = value.item()
    if isinstance(value, Symbolic):
        value = value.approximation
    if isinstance(value, str):
        return _number_in(value)
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _number_in(text: str) -> float | None:
    found = _ONE_NUMBER.fullmatch(text.strip()) if len(text) <= 200 else None
    if not found:
        return float(text) if text.strip() in ("nan", "inf", "-inf") else None
    number = float(found["number"].replace(",", "")) / float(found["divisor"] or 1)
    return -number if found["sign"] else number
