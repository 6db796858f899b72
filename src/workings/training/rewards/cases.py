"""Reading a problem's unit tests, as `docs/training.md` describes them."""

import ast
import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.core.syntax import parse_python

MAX_TESTS = 1_000


@dataclass(frozen=True, slots=True)
class Call:
    """A test of an expression's value. Only the expression goes where the program is.

    Attributes:
        formula: An expression for what is expected, where that is no literal.
        closeness: The options of `math.isclose`, if the test is one of that.
    """

    call: str
    expected: Any = None
    formula: str | None = None
    closeness: Mapping[str, float] | None = None


@dataclass(frozen=True, slots=True)
class Exchange:
    """A test of what a program prints for its standard input."""

    stdin: str
    expected: str


Test: TypeAlias = Call | Exchange


def read_tests(tests: Any) -> tuple[Test, ...]:
    """Read a row's tests.

    Raises:
        UsageError: One can't be read, or there are too many.
    """
    tests = _decoded(tests)
    if isinstance(tests, str):
        tests = [line for line in tests.splitlines() if line.strip()]
    elif holds_tests(tests):
        if len(tests["inputs"]) != len(tests["outputs"]):
            raise UsageError("The tests' inputs and outputs differ in number. Pair them up.")
        pairs = zip(tests["inputs"], tests["outputs"], strict=True)
        tests = [{"input": stdin, "output": expected} for stdin, expected in pairs]
    elif isinstance(tests, Mapping):
        tests = [tests]
    elif not isinstance(tests, Iterable):  # None, or pandas' mark of an empty cell
        return ()
    if len(listed := list(tests)) > MAX_TESTS:
        raise UsageError(f"A problem has {len(listed):,} tests. Keep {MAX_TESTS:,} at most.")
    return tuple(map(_test, listed))


def holds_tests(cell: Any) -> bool:
    """Whether it has lists of `inputs` and `outputs`, as sets of contest problems do."""
    cell = _decoded(cell)
    return isinstance(cell, Mapping) and all(
        hasattr(cell.get(name), "__len__") for name in ("inputs", "outputs")
    )


def _decoded(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _test(test: Any) -> Test:
    match test:
        case {"input": str(stdin), "output": str(expected)}:
            return Exchange(stdin, expected)
        case [str(call), expected]:
            return Call(call, expected)
        case str() if tree := parse_python(test.strip()):
            match tree.body:
                case [ast.Assert(test=claim) | ast.Expr(value=claim)] if found := _call(claim):
                    return found
    raise UsageError(f"Can't read the test {test!r:.200}. Write it like 'area(3, 4) == 12'.")


def _call(claim: ast.expr) -> Call | None:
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
            return Call(f"bool({ast.unparse(claim)})", True)
        case ast.UnaryOp(op=ast.Not(), operand=ast.Call() as call):
            return Call(f"bool({ast.unparse(call)})", False)
    return None


def _expecting(call: ast.expr, value: ast.expr, limits: Mapping[str, float] | None = None) -> Call:
    try:
        return Call(ast.unparse(call), ast.literal_eval(value), closeness=limits)
    except (ValueError, TypeError):
        return Call(ast.unparse(call), formula=ast.unparse(value), closeness=limits)
