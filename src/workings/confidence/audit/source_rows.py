"""The rows of a table that are behind a value, with their line numbers in the file."""

import functools
from typing import Any

import numpy as np

from workings.core.lineage import PREVIEW_ROWS, SourceRows
from workings.inputs import InputTable

_MOST_RANGES = 2000
_PREVIEW_COLUMNS = 40


def rows_at(table: InputTable, positions: Any) -> SourceRows:
    """The rows at these positions of a table that is in memory, each once and in its order."""
    chosen = np.zeros(len(table.frame), dtype=bool)
    chosen[np.asarray(positions, dtype=np.intp)] = True
    positions = np.flatnonzero(chosen)
    every_line = getattr(table.table, "lines", None)
    lines = None if every_line is None else np.asarray(every_line)[positions]
    few = slice(PREVIEW_ROWS)
    preview = _take(table.frame, positions[few], None if lines is None else lines[few])
    return SourceRows(
        table=table.input.name,
        count=len(positions),
        lines="" if lines is None else _as_ranges(lines),
        preview=preview.iloc[:, :_PREVIEW_COLUMNS],
        load=functools.partial(_take, table.frame, positions, lines),
    )


def _take(frame: Any, positions: Any, lines: Any) -> Any:
    """Rows from a DataFrame have no line numbers, and keep their own index."""
    rows = frame.iloc[positions]
    if lines is None:
        return rows
    return rows.set_axis(lines).rename_axis("file line" if "line" in rows else "line")


def _as_ranges(lines: Any) -> str:
    if not len(lines):
        return ""
    gaps = np.flatnonzero(np.diff(lines) > 1)
    kept = gaps[:_MOST_RANGES]
    firsts, lasts = lines[np.r_[0, kept + 1]], lines[np.r_[kept, -1]]
    ranges = [f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]
    return ", ".join(ranges if len(kept) == len(gaps) else [*ranges[:-1], "…"])
