"""Telling an answer that was typed in from one that was computed."""

import re
from collections.abc import Sequence
from typing import Any

from workings.checks import as_number, follow, is_typed_in, read_question
from workings.core.steps import Execution
from workings.formats import as_text

_COMMON_KNOWLEDGE = (0, 1, 2, 7, 10, 12, 60, 100, 1000)  # a program may bring these by itself
_PRINT = re.compile(r"\b(print|display)\(")


def types_in(code: str, question: str, gold: Any, value_from: str | None = None) -> bool:
    """Knowing the answer shows up one more guise: starting from it, as in `24 * 6 / 6`."""
    if is_typed_in(code, question=question, value_from=value_from):
        return True
    number, flow = as_number(gold), follow(code, value_from=value_from)
    if not (number and flow and question) or abs(number) in _COMMON_KNOWLEDGE:
        return False
    return abs(number) in flow.numbers and not read_question(question).gives_in_any_unit(number)


def computing_cells(cells: Sequence[Execution], question: str, gold: Any) -> list[Execution]:
    """The cells whose values are computed. What those showed is fair for a later one to copy."""
    computing, before = [], ""
    for cell in cells:
        code, run = cell.program.code, cell.run
        source = run.value_source if run.value_source in ("stdout", "expression") else None
        if run.has_value and not types_in(before + code, question, gold, source):
            computing.append(cell)
            question = question and f"{question}\nShown | {as_text(run.value)[:200]}"
        before += _PRINT.sub("repr(", code) + "\n"  # an earlier output is no part of the value
    return computing
