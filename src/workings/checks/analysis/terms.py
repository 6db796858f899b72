"""The nodes of a program's data flow, and the plain arithmetic that can be folded over them."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "%", "**"})
ROUNDINGS = frozenset({"//", "int", "round", "floor", "ceil", "ceiling", "trunc"})

# Floats throughout, so that no step can take long: an overflow only loses the number.
_FOLDS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
    "negative": operator.neg,
    "abs": abs,
    "int": math.trunc,
    "trunc": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "round": lambda number, places=0: round(number, int(places)),
    "sum": lambda *numbers: sum(numbers),
    "min": min,
    "max": max,
    "Fraction": lambda top, bottom=1: top / bottom,
    "Rational": lambda top, bottom=1: top / bottom,
}
_FOLDS |= dict.fromkeys(("name", "item", "float", "str", "Decimal", "Integer", "Float", "S"), float)


@dataclass(eq=False, slots=True)
class Term:
    """One value in a program, and where it comes from.

    Attributes:
        op: `number` or `text` for a literal; `name` for an assignment; `input` for a name from
            outside; `library` for an import or built-in; an operator such as `+`; the name of
            the function that is called; or `list`, `item`, `attribute`, `compare`, `format`,
            `either`, `loop` or `other`.
        text: The name that is assigned or read, or a literal's text.
        operands: What the operation is applied to, in order.
        influences: What else bears on it: conditions, later changes in place, a loop's next turn.
        number: Its value, where plain arithmetic on literals settles it.
        certain: Whether it lies outside every branch and loop.
        origin: For a name, the term that is named.
    """

    op: str
    line: int
    text: str = ""
    operands: tuple["Term", ...] = field(default=(), repr=False)
    influences: list["Term"] = field(default_factory=list, repr=False)
    number: float | None = None
    certain: bool = True
    origin: "Term | None" = field(default=None, repr=False)

    @property
    def bare(self) -> "Term":
        """The term itself, seen through any names that it was given."""
        return self.origin or self

    @property
    def names(self) -> list[str]:
        """The names that it was given, the latest first."""
        names, term = [], self
        while term.op == "name":
            names.append(term.text)
            term = term.operands[0]
        return names


def fold(op: str, numbers: Sequence[float | None]) -> float | None:
    """The outcome of plain arithmetic, or None if `op` is anything else or has none."""
    if op not in _FOLDS or not numbers or None in numbers:
        return None
    try:
        outcome = float(_FOLDS[op](*numbers))
    except (ArithmeticError, TypeError, ValueError):
        return None
    return outcome if math.isfinite(outcome) else None


def sources(roots: Iterable[Term]) -> set[Term]:
    """The terms themselves, and all that bear on them."""
    found: set[Term] = set()
    waiting = list(roots)
    while waiting:
        term = waiting.pop()
        if term not in found:
            found.add(term)
            waiting += [*term.operands, *term.influences]
    return found


def close(first: float, second: float) -> bool:
    """Whether two numbers differ by no more than floating point's noise."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)


def is_whole(number: float) -> bool:
    """Whether a number is whole, but for floating point's noise."""
    return not math.isfinite(number) or abs(number - round(number)) < 1e-6
