"""Answers, steps and tables as JSON, with a form of each value that is ready to be shown."""

from typing import TYPE_CHECKING, Any

from workings.core.answers import Answer
from workings.core.runs import Run
from workings.core.steps import Execution, Step
from workings.core.stored import STEPS_VERSION, to_json
from workings.core.text import excerpt
from workings.formats import (
    Grid,
    as_grid,
    as_text,
    cell_text,
    grouped_columns,
    is_tabular,
    numeric_columns,
    reads_in_groups,
    row_texts,
    summary,
    value_with_cents,
    with_tables,
)

if TYPE_CHECKING:
    from workings.tables import Table

_MOST_CHARACTERS, _MOST_CELL_CHARACTERS = 100_000, 1000
_MOST_ROWS, _MOST_TABLES = 200, 20
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 10, 60


def answer_json(answer: Answer) -> dict[str, Any]:
    """What `workings ask --json` prints, and what a page needs beside it."""
    is_answered = answer.status == "answered"
    return summary(answer) | {
        "shown": _shown_answer(answer) if is_answered else None,
        "artifacts": [to_json(each) for each in answer.artifacts if is_answered],
    }


def _shown_answer(answer: Answer) -> dict[str, Any]:
    behind = answer.provenance.rows if answer.provenance else ()
    previews = {"source_rows": [_table(None, each.preview) for each in behind]} if behind else {}
    return shown(value_with_cents(answer), answer.question) | previews


def step_json(step: Step) -> dict[str, Any]:
    value = shown(step.run.value) if isinstance(step, Execution) and step.run.has_value else None
    return {"version": STEPS_VERSION, "step": to_json(step), "shown": value}


def run_json(run: Run) -> dict[str, Any]:
    return {"version": STEPS_VERSION, **to_json(run)}


def shown(value: Any, question: str = "") -> dict[str, Any]:
    """A value as bounded text and tables, for a client that doesn't decode the exact form.

    Digits are never grouped here. `grouped` says where a client may do that for its reader.
    """
    value = with_tables(value)
    if is_tabular(value):
        return {"text": None, "tables": [_table(None, value)]}
    if isinstance(value, dict) and 0 < sum(map(is_tabular, value.values())) <= _MOST_TABLES:
        parts = [(cell_text(name), part) for name, part in value.items()]
        lines = [f"{name}: {cell_text(part)}" for name, part in parts if not is_tabular(part)]
        return {
            "text": excerpt("\n".join(lines), _MOST_CHARACTERS) or None,
            "tables": [_table(name, part) for name, part in parts if is_tabular(part)],
        }
    hint = {"grouped": True} if reads_in_groups(question, [value]) else {}
    return {"text": excerpt(as_text(value), _MOST_CHARACTERS), "tables": [], **hint}


def table_preview(table: "Table") -> dict[str, Any]:
    """How a file was read."""
    from workings.tables import profile

    about = profile(table.frame)
    first = table.frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].reset_index(drop=True)
    return {
        "name": table.name,
        "summary": table.summary,
        "notes": table.notes,
        "warnings": table.warnings,
        "rows": about.rows,
        "columns": about.to_json()["columns"],
        "first_rows": _rows(as_grid(first)),
    }


def _table(name: str | None, value: Any) -> dict[str, Any]:
    grid = as_grid(value)
    groups = grouped_columns(grid, _MOST_ROWS)
    return ({"grouped": groups} if any(groups) else {}) | {
        "name": name,
        "header": [cell_text(label) for label in grid.header],
        "numeric": numeric_columns(grid),
        "rows": _rows(grid),
        "count": len(grid.rows),
    }


def _rows(grid: Grid) -> list[list[str]]:
    rows = row_texts(grid, _MOST_ROWS)
    return [[excerpt(cell, _MOST_CELL_CHARACTERS) for cell in row] for row in rows]
