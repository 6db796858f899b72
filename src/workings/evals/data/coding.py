"""Problems whose answer is a function, and whose tests say whether it is right."""

import ast
import builtins
import contextlib
import json
from collections.abc import Mapping
from typing import Any

from workings.core.errors import UsageError
from workings.core.syntax import parse_python
from workings.evals.data.problems import Tests
from workings.replies import bound_names

_REFERENCES = ("code", "canonical_solution", "solution")
CODING_FIELDS = frozenset(
    ("tests", "test", "entry_point", "test_list", "test_setup_code", "test_imports", *_REFERENCES)
)


def coding_problem(cells: Mapping[str, Any], question: Any) -> tuple[str, Tests] | None:
    """Return the question and tests of a row like HumanEval's or MBPP's, or one with `tests`.

    Raises:
        UsageError: Its tests are not Python, or call no function.
    """
    question = question if isinstance(question, str) else cells.get("text")
    if not isinstance(question, str):
        return None
    if "test" in cells and "entry_point" in cells:
        name = str(cells["entry_point"])
        given = question if name in bound_names(question) else ""
        code = f"{_lines(cells['test'])}\ncheck({name})"
        asked = f"Complete this function.\n\n```python\n{question.strip()}\n```"
        return asked if given else question, _tests(code, given, {name})
    if "test_list" in cells:
        shown = _lines(cells["test_list"])  # the only place that gives the function's name
        setup = [_lines(cells.get(name, "")) for name in ("test_imports", "test_setup_code")]
        code = "\n".join(filter(None, (*setup, shown)))
        question = f"{question.strip()}\n\nIt must pass these tests:\n\n```python\n{shown}\n```"
    elif "tests" in cells:
        code = _lines(cells["tests"])
    else:
        return None
    reference = next((cells[name] for name in _REFERENCES if isinstance(cells.get(name), str)), "")
    return question, _tests(code, "", set(), reference)


def _lines(cell: Any) -> str:
    """Tests as one script, in which a bare comparison or call of a list is an assertion."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if not (isinstance(cell, list | tuple) and all(isinstance(each, str) for each in cell)):
        raise UsageError("its tests are not Python. Give a list like ['assert area(3, 4) == 12']")
    return "\n".join(map(_asserted, cell))


def _asserted(test: str) -> str:
    tree = parse_python(test := test.strip())
    is_bare = tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr)
    return f"assert {test}" if is_bare else test


def _tests(code: str, given: str, functions: set[str], reference: str = "") -> Tests:
    if (tree := parse_python(code)) is None:
        raise UsageError("its tests are not valid Python. Mend them")
    nodes = list(ast.walk(tree))
    called = {n.func.id for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)}
    solution = parse_python(reference)
    defined = {
        node.name: node
        for node in (solution.body if solution else ())
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    wanted = called - bound_names(code) - (set(dir(builtins)) - defined.keys())
    if not (functions := functions or wanted):
        raise UsageError("its tests call no function. Write them like 'assert area(3, 4) == 12'")
    if not any(isinstance(node, ast.Assert | ast.Raise | ast.FunctionDef) for node in nodes):
        raise UsageError("its tests assert nothing. Write them like 'assert area(3, 4) == 12'")
    # Only plain values can pass between two processes. The problem decides, never the program.
    has_classes = any(
        isinstance(defined[name], ast.ClassDef) if name in defined else name[:1].isupper()
        for name in wanted - bound_names(given)
    )
    passes_code = any(
        isinstance(argument, ast.Lambda)
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in (*functions, "candidate")
        for argument in (*node.args, *(each.value for each in node.keywords))
    )
    defines_classes = any(isinstance(node, ast.ClassDef) for node in nodes)
    return Tests(
        code=code,
        given=given,
        functions=tuple(sorted(functions)),
        apart=not (has_classes or passes_code or defines_classes),
    )
