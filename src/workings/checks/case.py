"""What every sign is given to look at, and what it gives back."""

import math
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

from workings.checks.flow import Flow
from workings.checks.question import Question
from workings.core.values import Symbolic


@dataclass(frozen=True, slots=True)
class Case:
    """A question, the flow of the program that answered it, and the program's value.

    Attributes:
        flow: None if the program can't be followed.
        number: The value as a float, if it is one real number.
    """

    question: Question
    flow: Flow | None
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
    """A value as a float, if it is a real number, the text of one, or a list of just one."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, Symbolic):
        value = value.approximation
    if isinstance(value, bool) or not isinstance(value, Real | Decimal | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError, TypeError):
        return None
    return None if isinstance(value, str) and math.isinf(number) else number
