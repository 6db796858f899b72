"""What the HTML templates show of an answer."""

from dataclasses import dataclass
from typing import Any

from workings.core.answers import Answer
from workings.core.text import excerpt
from workings.formats import (
    Grid,
    as_grid,
    as_text,
    cell_text,
    displayed,
    grouped,
    grouped_columns,
    holds_tables,
    is_figure,
    is_tabular,
    named_grids,
    numeric_columns,
    reads_in_groups,
    row_texts,
)
from workings.records import figures

_MOST_GIST_CHARACTERS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """An answer, ready for a template.

    Attributes:
        text: The value, unless it is shown as `tables`.
        gist: The value in a few words, for a list of answers.
        figures: Each Plotly figure's name and JSON. `undrawn` says why there are none, if need be.
    """

    answer: Answer
    text: str | None
    is_grouped: bool
    gist: str
    tables: list[dict[str, Any]]
    source_rows: list[dict[str, Any]]
    figures: list[tuple[str, str]]
    undrawn: str


def view_of(answer: Answer, most_rows: int) -> View:
    """Lay an answer out, with the first rows of each table."""
    is_answered = answer.status == "answered"
    value = displayed(answer) if is_answered else None
    grids = named_grids(value) if is_tabular(value) or holds_tables(value) else []
    text = excerpt(as_text(value), 1000 * most_rows) if is_answered and not grids else None
    is_grouped = text is not None and reads_in_groups(answer.question, [value])
    gist = grouped(text) if text and is_grouped else " ".join((text or _size(grids)).split())
    behind = answer.provenance.rows if answer.provenance and is_answered else ()
    made = [each for each in answer.artifacts if is_answered and is_figure(each)]
    undrawn = figures.NEEDS_EXTRA if made and not figures.scripts() else ""
    if made and text == ", ".join(each.name for each in made):  # the program only drew
        text, gist = None, "A chart" if len(made) == 1 else f"{len(made)} charts"
    drawn = ((each.name, figures.figure_json(each)) for each in made if not undrawn)
    return View(
        answer=answer,
        text=text,
        is_grouped=is_grouped,
        gist=gist if len(gist) <= _MOST_GIST_CHARACTERS else f"{gist[:_MOST_GIST_CHARACTERS]}…",
        tables=[_table(name, grid, most_rows) for name, grid in grids],
        source_rows=[
            _table(each.table, as_grid(each.preview), most_rows) | {"count": each.count}
            for each in behind
        ],
        figures=[(name, figure) for name, figure in drawn if figure],
        undrawn=undrawn,
    )


def _size(grids: list[tuple[str, Grid]]) -> str:
    if len(grids) != 1:
        return f"{len(grids)} tables" if grids else ""
    count = len(grids[0][1].rows)
    return f"A table of {count:,} row{'s' * (count != 1)}"


def _table(title: str, grid: Grid, most_rows: int) -> dict[str, Any]:
    return {
        "title": title,
        "header": [cell_text(name) for name in grid.header],
        "numeric": numeric_columns(grid),
        "grouped": grouped_columns(grid, most_rows),
        "rows": row_texts(grid, most_rows),
        "count": len(grid.rows),
    }
