"""Whether two formulas or equations are the same, by SymPy and math-verify."""

import functools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import math_verify
import sympy

from . import regions
from .closeness import Number, close
from .expressions import parse
from .quantities import conversions, read_quantity
from .shapes import Shape, split
from .units import Unit, read_unit

_DIGITS = 60
_WHOLE_NUMBER_NAMES = ("n", "m", "k", "N")
_RELATION = r"<=|>=|<|>|=|\\ne\b"


@dataclass(frozen=True, slots=True)
class Formula:
    """One way to read a text.

    Attributes:
        step: The last decimal place, if the text is a plain decimal.
    """

    expression: Any
    unit: Unit
    step: Fraction | None = None


class SymbolicAlgebra:
    """Compares by value: constants to 120 digits, and formulas at several points."""

    def __init__(self, tolerance: float | None) -> None:
        self._tolerance = tolerance

    def same_formula(self, prediction: str, gold: str) -> bool:
        ours, theirs = split(prediction, _RELATION), split(gold, _RELATION)
        if len(ours) == len(theirs) == 1:
            return any(
                self._same_reading(one, other)
                for one in _readings(prediction)
                for other in _readings(gold)
            )
        if re.search(r"[<>&]|\\ne\b", prediction + gold):
            return self.same_region(prediction, gold)
        if len(ours) == len(theirs) == 2:
            return self._same_equation(ours, theirs, positive=False)
        if self._is_result(ours) and self._is_result(theirs):
            return self.same_formula(ours[-1], theirs[-1])
        formula, equation = sorted((ours, theirs), key=len)
        return (len(formula), len(equation)) == (1, 2) and self._solves(formula[0], equation)

    def same_region(self, prediction: Shape, gold: Shape) -> bool:
        if isinstance(prediction, str) and isinstance(gold, str):
            ours, theirs = regions.ascending(prediction), regions.ascending(gold)
            if ours and theirs and ours[1] == theirs[1]:
                if len(ours[0]) == 2 and self._same_equation(ours[0], theirs[0], positive=True):
                    return True
                if all(map(self.same_formula, ours[0], theirs[0])):
                    return True
        try:
            return regions.same(prediction, gold, self._same_value)
        except Exception:  # SymPy has many ways to say that this is no set of real numbers
            return False

    def _is_result(self, sides: list[str]) -> bool:
        """Whether an equation stands for its last side, as "a + b = 5" does, unlike "2x = 5"."""
        return all(
            not re.search(r"(?<!_)\d", side)
            or _is_constant(side)
            or self.same_formula(side, sides[-1])
            for side in sides[:-1]
        )

    def _solves(self, formula: str, equation: list[str]) -> bool:
        """Whether `formula` is what a linear equation gives for the one variable that it lacks."""
        try:
            value, balance = parse(formula), parse(equation[0]) - parse(equation[1])
            (unknown,) = balance.free_symbols - value.free_symbols
            slope = balance.diff(unknown)
            solution = -balance.subs(unknown, 0) / slope
            return not (value.is_number or slope.has(unknown)) and self._same_value(value, solution)
        except Exception:
            return False

    def _same_equation(self, ours: list[str], theirs: list[str], *, positive: bool) -> bool:
        """Whether one's left side less its right is a constant multiple of the other's."""
        try:
            one, other = (parse(left) - parse(right) for left, right in (ours, theirs))
            if not one.free_symbols or one.free_symbols != other.free_symbols:
                return all(map(self.same_formula, ours, theirs))
            if not positive:
                one, other = (sympy.together(side).as_numer_denom()[0] for side in (one, other))
            ratio = (one / other).subs(next(_points(one.free_symbols, whole=False)))
            if not ratio.is_number or not ratio.is_finite or ratio == 0:
                return False
            return bool(ratio > 0 if positive else True) and self._same_value(one, ratio * other)
        except Exception:
            return False

    def _same_reading(self, ours: Formula, theirs: Formula) -> bool:
        dimensions = ours.unit.dimension, theirs.unit.dimension
        if all(dimensions) and len(set(dimensions)) > 1 and set(dimensions) != {"angle", "radians"}:
            return False
        factors = [sympy.Rational(each) for each in conversions(ours.unit, theirs.unit)]
        if dimensions.count("angle") == 1:
            to_radians = sympy.pi / 180 if dimensions[0] == "angle" else 180 / sympy.pi
            factors = [to_radians] if "radians" in dimensions else [*factors, to_radians]
        try:
            return any(
                self._same_value(
                    ours.expression * factor,
                    theirs.expression,
                    ours.step and ours.step * Fraction(float(factor)),
                    theirs.step,
                )
                for factor in factors
            )
        except Exception:
            return False

    def _same_value(self, ours: Any, theirs: Any, *steps: Fraction | None) -> bool:
        if ours.has(sympy.nan, sympy.zoo) or theirs.has(sympy.nan, sympy.zoo):
            return False
        if (ours := _renamed(ours, theirs)) == theirs:
            return True
        if not (_can_sample(ours) and _can_sample(theirs)):
            return bool(math_verify.verify(theirs, ours, float_rounding=15, timeout_seconds=None))
        symbols = ours.free_symbols | theirs.free_symbols
        if not symbols:
            return bool(self._same_constant(ours, theirs, *steps))
        outcomes = 0
        for point in _points(symbols, whole=True):
            one, other = ours.xreplace(point), theirs.xreplace(point)
            # A negative point tells |x| from x, but says nothing where a root leaves the reals.
            if min(point.values()) < 0 and not (_is_real(one) and _is_real(other)):
                continue
            if (outcome := self._same_constant(one, other)) is False:
                return False
            outcomes += outcome is True
        return outcomes >= 3

    def _same_constant(self, ours: Any, theirs: Any, *steps: Fraction | None) -> bool | None:
        """None if either has no finite value."""
        one, other = _parts(ours), _parts(theirs)
        if one is None or other is None:
            return None
        our_step, their_step = steps or (None, None)
        inexact = bool(our_step or their_step or ours.has(sympy.Float) or theirs.has(sympy.Float))
        if not inexact and self._tolerance is None:
            return _parts(ours - theirs) == (Fraction(0), Fraction(0))
        size = max(map(abs, one + other))
        fine = size / 10**17 or None  # marks a number as inexact, but as no rounding
        return all(
            close(Number(x, our_step or fine), Number(y, their_step or fine), self._tolerance)
            or (max(abs(x), abs(y)) <= size / 10**12)
            for x, y in zip(one, other, strict=True)
        )


@functools.cache
def _readings(text: str) -> list[Formula]:
    """Each way to read `text`: "2\\pi cm" has a unit or two more variables; \\log has two bases."""
    found = []
    if quantity := read_quantity(text):
        number = quantity.number
        found.append(Formula(sympy.Rational(number.value), quantity.unit, number.step))
        if not re.search(r"\d ?[a-z]{1,2}$|\^", text):
            return found
    candidates = [(text, Unit())]
    for start in re.finditer(r"(?<=[\d})a-z]) (?=[a-z])| ?[%°]", text):
        if unit := read_unit(text[start.start() :]):
            candidates.append((text[: start.start()], unit))
            break
    for formula, unit in candidates:
        formula = re.sub(
            r"((?<![\d.])[\d.]+|\([^()]*\))°(?=.)", r"{(\1 \\cdot \\pi / 180)}", formula
        )
        if "°" in formula and re.search(r"sin|cos|tan|cot", formula):
            formula = re.sub(r"([\d.]+)°", r"{(\1 \\cdot \\pi / 180)}", formula)
        for spelling in dict.fromkeys([formula, re.sub(r"\\log(?! ?_)", r"\\ln", formula)]):
            try:
                found.append(Formula(parse(spelling).doit(), unit))
            except Exception:  # the parsers raise plain `Exception`
                continue
    return found


def _is_constant(text: str) -> bool:
    return any(getattr(reading.expression, "is_number", False) for reading in _readings(text))


def _renamed(ours: Any, theirs: Any) -> Any:
    """Follow the gold's names where they differ only in case, or count turns, as in n*pi."""
    extra = ours.free_symbols - theirs.free_symbols
    missing = theirs.free_symbols - ours.free_symbols
    names = {symbol.name for symbol in extra | missing}
    if len(extra) == len(missing) == 1 and names <= set(_WHOLE_NUMBER_NAMES) and ours.has(sympy.pi):
        return ours.xreplace({extra.pop(): missing.pop()})
    return ours.xreplace({x: y for x in extra for y in missing if x.name.lower() == y.name.lower()})


def _can_sample(expression: Any) -> bool:
    unknown = (sympy.core.function.AppliedUndef, sympy.Derivative, sympy.Integral, sympy.MatrixExpr)
    is_scalar = isinstance(expression, sympy.Expr) and not expression.is_Matrix
    return is_scalar and not expression.has(*unknown)


def _points(symbols: set[Any], *, whole: bool) -> Iterator[dict[Any, Any]]:
    """Positive points, then one with each variable negative. Counters get whole numbers."""
    draw = random.Random(0)
    ordered = sorted(symbols, key=str)
    for turn, negated in enumerate([None] * 6 + ordered[:8]):
        point = {}
        for symbol in ordered:
            if whole and symbol.name in _WHOLE_NUMBER_NAMES:
                point[symbol] = sympy.Integer(2 + turn + 4 * draw.randrange(3))
            else:
                value = sympy.Rational(draw.randrange(11, 97 * (1, 4, 12)[turn % 3]), 97)
                point[symbol] = -value if symbol == negated else value
        yield point


def _is_real(constant: Any) -> bool:
    parts = _parts(constant)
    return parts is not None and parts[1] == 0


def _parts(constant: Any) -> tuple[Fraction, Fraction] | None:
    """The real and imaginary parts. Digits that change with the precision are a hidden zero."""
    if constant.is_Rational:
        return Fraction(constant.p, constant.q), Fraction(0)
    rough, fine = (constant.evalf(digits).as_real_imag() for digits in (_DIGITS, 2 * _DIGITS))
    if not all(part.is_Number and part.is_finite for part in rough + fine):
        return None
    if any(part and abs(part._mpf_[2]) > 10**6 for part in fine if part.is_Float):
        return None
    real, imaginary = (
        sympy.Rational(y if y._prec > 20 and abs(x - y) < abs(y) / 10**6 else 0)
        for x, y in zip(rough, fine, strict=True)
    )
    return Fraction(real.p, real.q), Fraction(imaginary.p, imaginary.q)
