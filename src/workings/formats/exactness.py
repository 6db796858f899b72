"""Floats whose last digits are real, though they look like rounding noise.

`100 - 0.5**40` is the very same float as `8200.3 - 8100.3`, so only the program can tell them
apart. A subtraction leaves noise only if it is given a number that binary can't hold.
"""

import ast
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from workings.core.steps import Program
from workings.core.syntax import parse_python
from workings.formats.floats import without_noise

_EXACT_CALLS = ("abs", "len", "max", "min", "print", "range", "solution", "sum")


def with_real_digits(value: Any, programs: Iterable[Program]) -> Any:
    """A float as a Decimal of 15 digits, if `programs` can't have left the noise it seems to have.

    They must have read no input.
    """
    if not (isinstance(value, float) and math.isfinite(value)):
        return value
    digits = f"{value:.15g}"
    if without_noise(value) in (value, float(digits)) or not all(map(_is_exact, programs)):
        return value
    return Decimal(digits)


def _is_exact(program: Program) -> bool:
    tree = parse_python(program.code) if program.language == "python" else None
    return tree is not None and not any(map(_may_round, ast.walk(tree)))


def _may_round(node: ast.AST) -> bool:
    match node:
        case ast.Constant(float(number)):
            return Decimal(repr(number)) != Decimal(number)
        case ast.BinOp(_, ast.Div(), operand) | ast.AugAssign(_, ast.Div(), operand):
            return not _is_power_of_two(operand)
        case ast.BinOp(operand, ast.Pow(), _) | ast.AugAssign(operand, ast.Pow(), _):
            return not _is_power_of_two(operand)
        case ast.Call(function):
            return getattr(function, "id", None) not in _EXACT_CALLS
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute)


def _is_power_of_two(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number < 1e300 and math.frexp(number)[0] == 0.5
        case ast.BinOp(left, ast.Div() | ast.Pow(), _):
            return _is_power_of_two(left)
    return False
