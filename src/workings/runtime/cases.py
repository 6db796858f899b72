"""Reading a test case, such as `area(3, 4) == 12`, for a question and for a reward alike."""

import ast
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.core.syntax import parse_python


@dataclass(frozen=True, slots=True)
class Case:
    """A test of an expression's value. The sandbox gets only the expression.

    Attributes:
        formula: An expression for what is expected, where that is no literal.
        closeness: The options of `math.isclose`, if the test is one of that.
    """

    call: str
    expected: Any = None
    formula: str | None = None
    closeness: Mapping[str, float] | None = None


def read_case(test: Any) -> Case:
    """Read an assertion, or a pair of an expression and its value."""
    match test:
        case [str(call), expected]:
            return Case(call, expected)
        case str() if tree := parse_python(test.strip()):
            match tree.body:
                case [ast.Assert(test=claim) | ast.Expr(value=claim)]:
                    with contextlib.suppress(RecursionError):
                        if found := _case(claim):
                            return found
    raise UsageError(f"Can't read the test {test!r:.200}. Write it like 'area(3, 4) == 12'.")


def _case(claim: ast.expr) -> Case | None:
    match claim:
        case ast.Compare(left=call, ops=[ast.Eq() | ast.Is()], comparators=[expected]):
            return _expecting(call, expected)
        case ast.Call(
            func=ast.Name(id="isclose") | ast.Attribute(attr="isclose"), args=[call, expected]
        ):
            options = {str(each.arg): each.value for each in claim.keywords}
            with contextlib.suppress(ValueError, TypeError):
                limits = {name: abs(float(ast.literal_eval(at))) for name, at in options.items()}
                if limits.keys() <= {"rel_tol", "abs_tol"}:
                    return _expecting(call, expected, limits)
        case ast.Call():
            return Case(f"bool({ast.unparse(claim)})", True)
        case ast.UnaryOp(op=ast.Not(), operand=ast.Call() as call):
            return Case(f"bool({ast.unparse(call)})", False)
    return None


def _expecting(call: ast.expr, value: ast.expr, limits: Mapping[str, float] | None = None) -> Case:
    try:
        return Case(ast.unparse(call), ast.literal_eval(value), closeness=limits)
    except (ValueError, TypeError):
        return Case(ast.unparse(call), formula=ast.unparse(value), closeness=limits)
