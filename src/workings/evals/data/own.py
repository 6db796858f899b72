"""A user's own problems: which of a row's fields is which."""

import contextlib
import json
import math
import re
import string
from collections.abc import Iterator
from typing import Any

from workings.core.errors import UsageError
from workings.evals.data.attached import DATA_FIELDS, DataFolder
from workings.evals.data.coding import CODING_FIELDS, coding_problem
from workings.evals.data.data_fields import attached_data, refuse_stray_data
from workings.evals.data.problems import Problem
from workings.evals.data.rows import field_name

# The names that each field goes by. Where a row has several, the earliest is taken.
_NAMES = {
    "question": ("question", "problem", "input", "prompt", "query"),
    "answer": (
        *("gold", "final_answer", "answer", "target", "expected", "expected_answer"),
        *("correct", "correct_answer", "ground_truth", "label", "output", "solution"),
    ),
    "context": ("context", "table", "passage"),
    "choices": ("choices", "options"),
    "id": ("id", "uid", "unique_id", "task_id"),
    "topic": ("topic", "category", "subject"),
}
FIELD_NAMES = frozenset(name for names in _NAMES.values() for name in names)
_KNOWN = FIELD_NAMES | CODING_FIELDS | {*DATA_FIELDS, "gold_sql"}


def own_layout(row: dict[str, Any], folder: DataFolder) -> Iterator[Problem]:
    """Read one problem.

    Raises:
        UsageError: It has no question or answer, or its choices, data or tests are amiss.
    """
    cells = {field_name(name): cell for name, cell in row.items()}
    fields: dict[str, Any] = {
        field: next((cells[name] for name in names if name in cells), None)
        for field, names in _NAMES.items()
    }
    filled = {name: cell for name, cell in cells.items() if not _is_empty(cell)}
    refuse_stray_data(filled, _KNOWN)
    data, gold_sql = attached_data(filled, folder), _text(filled.get("gold_sql"))
    if gold_sql and not data:
        raise UsageError("it has a gold_sql, and nothing to query. Give it a 'db' or 'tables'")
    # Beside tests, `solution` holds a reference program and not an answer.
    has_answer = not _is_blank(fields["answer"]) and fields["answer"] is not cells.get("solution")
    if coding := None if has_answer else coding_problem(filled, fields["question"]):
        if data:
            raise UsageError("it has both tests and data. Give it an 'answer' in place of tests")
        yield Problem(
            id=_text(fields["id"]),
            question=coding[0],
            gold=None,
            context=_text(fields["context"]),
            family="function",
            topic=_text(fields["topic"]),
            tests=coding[1],
        )
        return
    for field in ("question",) if gold_sql else ("question", "answer"):
        if _is_blank(fields[field]):
            found = ", ".join(name for name, cell in row.items() if not _is_blank(cell))
            raise UsageError(
                f"it has no {field}. Put one under '{field}' (it has: {found[:200] or 'nothing'})"
            )
    gold = fields["answer"]
    if isinstance(gold, str):  # a worked solution in GSM8K's style ends in its answer
        gold = gold.rpartition("####")[2].strip()
    choices = _choices(fields["choices"])
    if choices and _is_position(gold, choices):
        raise UsageError(f"its answer, {gold}, is none of its choices. Give the choice's letter")
    yield Problem(
        id=_text(fields["id"]),
        question=fields["question"],
        gold=gold,
        context=_text(fields["context"]),
        choices=choices,
        topic=_text(fields["topic"]),
        data=data,
        gold_sql=gold_sql,
    )


def _is_position(gold: Any, choices: tuple[str, ...]) -> bool:
    """Whether an answer numbers its choice, which some sets count from 0 and some from 1."""
    positions = map(str, range(len(choices) + 1))
    return str(gold) in positions and not any(str(gold) in choice for choice in choices)


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _is_empty(cell: Any) -> bool:
    return _is_blank(cell) or (isinstance(cell, list | tuple | dict) and not cell)


def _text(cell: Any) -> str:
    if _is_blank(cell):
        return ""
    return cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _choices(cell: Any) -> tuple[str, ...]:
    if _is_blank(cell):
        return ()
    if isinstance(cell, str):
        text, cell = cell, re.split(r"\n" if "\n" in cell.strip() else r"\|", cell.strip())
        with contextlib.suppress(ValueError, RecursionError):
            cell = json.loads(text)
    if isinstance(cell, dict):
        cell = [cell[letter] for letter in sorted(cell)]
    if not isinstance(cell, list) or len(cell) == 1:
        raise UsageError("its choices are not a list. Give a JSON list, or put | between them")
    options = [_text(option) for option in cell]
    lettered = [
        re.match(rf"\(?{letter}[).:]\s*(.+)", option, re.DOTALL)
        for letter, option in zip(string.ascii_uppercase, options, strict=False)
    ]
    bare = [match[1] for match in lettered if match]
    return tuple(bare if len(bare) == len(options) else options)
