"""Reading a problem's unit tests, as `docs/training.md` describes them."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.runtime import Case, read_case

MAX_TESTS = 1_000


@dataclass(frozen=True, slots=True)
class Exchange:
    """A test of what a program prints for its standard input."""

    stdin: str
    expected: str


Test: TypeAlias = Case | Exchange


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
    return read_case(test)
