"""Reading a problem's unit tests, as `docs/reference/reward.md` describes them."""

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.core.values import plain
from workings.runtime import Case, read_case

MAX_TESTS = 1_000


@dataclass(frozen=True, slots=True)
class Exchange:
    """A test of what a program prints for its standard input."""

    stdin: str
    expected: str


@dataclass(frozen=True, slots=True)
class Call:
    """A test of a named function, in the layout of APPS, TACO and PRIME.

    Attributes:
        accepted: What it may return. Those sets write some values inside a list, and some not.
    """

    expression: str
    accepted: tuple[Any, ...]


Test: TypeAlias = Case | Call | Exchange


def read_tests(tests: Any) -> tuple[Test, ...]:
    """Read a row's tests.

    Raises:
        UsageError: One can't be read, or there are too many.
    """
    tests = _decoded(tests)
    if isinstance(tests, str):
        tests = [line for line in tests.splitlines() if line.strip()]
    elif holds_tests(tests):
        tests = _from_lists(tests)
    elif isinstance(tests, Mapping):
        tests = [tests]
    elif not isinstance(tests, Iterable):  # None, or pandas' mark of an empty cell
        return ()
    if len(listed := list(tests)) > MAX_TESTS:
        raise UsageError(f"A problem has {len(listed):,} tests. Keep {MAX_TESTS:,} at most.")
    return tuple(map(_test, listed))


def holds_tests(cell: Any) -> bool:
    """Whether it has lists of `inputs` and `outputs`, or an `assert_case`, as verl's sets do."""
    cell = _decoded(cell)
    return isinstance(cell, Mapping) and any(
        all(hasattr(cell.get(name), "__len__") for name in names)
        for names in (("inputs", "outputs"), ("assert_case",))
    )


def _from_lists(lists: Mapping[str, Any]) -> list[Any]:
    if (scripts := lists.get("assert_case")) is not None and any(scripts):
        return [line for script in scripts for line in str(script).splitlines() if line.strip()]
    inputs, outputs = lists.get("inputs", ()), lists.get("outputs", ())
    if len(inputs) != len(outputs):
        raise UsageError("The tests' inputs and outputs differ in number. Pair them up.")
    pairs = zip(map(plain, inputs), map(plain, outputs), strict=True)
    if name := lists.get("fn_name"):
        return [_call(name, *pair) for pair in pairs]
    return [Exchange(_as_lines(stdin), _as_lines(expected)) for stdin, expected in pairs]


def _as_lines(text: Any) -> str:
    return "\n".join(map(str, text)) if isinstance(text, list) else str(text)


def _call(name: Any, arguments: Any, expected: Any) -> Call:
    """PRIME has a line of JSON for each argument, and JSON for the result. APPS has the values."""
    try:
        if isinstance(arguments, str):
            arguments = [json.loads(line) for line in arguments.split("\n") if line.strip()]
            expected = json.loads(expected) if isinstance(expected, str) else expected
        values = [_with_number_keys(each) for each in json.loads(json.dumps(list(arguments)))]
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(
            f"Can't read a test of {name!s:.80}: {error}. Give its arguments as a list, or as a "
            "line of JSON for each, with the result as JSON too."
        ) from None
    if not (isinstance(name, str) and name.isidentifier()):
        raise UsageError(f"The fn_name {name!r:.80} is not the name of a function. Mend it.")
    function = f"(Solution().{name} if 'Solution' in globals() else {name})"
    accepted = [expected, *(expected if isinstance(expected, list) and len(expected) == 1 else ())]
    return Call(f"{function}(*{values!r})", (*accepted, *map(_with_number_keys, accepted)))


def _with_number_keys(value: Any) -> Any:
    """JSON turns a dict's whole-number keys into text."""
    if isinstance(value, dict) and all(re.fullmatch(r"-?\d{1,18}", str(key)) for key in value):
        return {int(key): item for key, item in value.items()}
    return value


def _decoded(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _test(test: Any) -> Test:
    match test:
        case Call() | Exchange():
            return test
        case {"input": str(stdin), "output": str(expected)}:
            return Exchange(stdin, expected)
    return read_case(test)
