"""Any value as a header and rows."""

from dataclasses import dataclass
from typing import Any

from workings.core.values import is_frame, is_series, plain


@dataclass(frozen=True, slots=True)
class Grid:
    """A table of plain values, in which a missing cell is None."""

    header: list[Any]
    rows: list[list[Any]]

    def columns(self) -> list[list[Any]]:
        """The cells, a column at a time."""
        return [[row[n] for row in self.rows] for n in range(len(self.header))]

    def records(self) -> list[dict[Any, Any]]:
        """Each row as a mapping. Columns that share a name are numbered, so that none is lost."""
        names: dict[Any, None] = {}
        for number, name in enumerate(self.header, 1):
            while name in names:
                name = f"{name}_{number}"
            names[name] = None
        return [dict(zip(names, row, strict=True)) for row in self.rows]


def is_tabular(value: Any) -> bool:
    """Whether a value is best shown as a table."""
    records = isinstance(value, list) and value and all(isinstance(row, dict) for row in value)
    return bool(records) or is_frame(value) or is_series(value)


def holds_tables(value: Any) -> bool:
    """Whether a value is a mapping with a table in it, such as a total and the largest rows."""
    return isinstance(value, dict) and any(map(is_tabular, value.values()))


def as_grid(value: Any) -> Grid:
    """Lay a value out as a table, even if that has only one cell."""
    if is_series(value):
        return _frame_grid(value.to_frame(0), ["value" if value.name is None else value.name])
    if is_frame(value):
        return _frame_grid(value, value.columns.tolist())
    value = plain(value)
    if isinstance(value, dict):
        lengths = {len(item) if isinstance(item, list) else -1 for item in value.values()}
        if len(lengths) == 1 and lengths != {-1}:
            return Grid(list(value), [list(row) for row in zip(*value.values(), strict=True)])
        return Grid(list(value), [list(value.values())])
    if not isinstance(value, list | tuple):
        return Grid(["answer"], [[value]])
    if value and all(isinstance(row, dict) for row in value):
        header = list({name: None for row in value for name in row})
        return Grid(header, [[row.get(name) for name in header] for row in value])
    widths = {len(row) if isinstance(row, list | tuple) else 0 for row in value}
    if len(widths) == 1 and widths != {0}:
        return Grid([f"column_{n + 1}" for n in range(widths.pop())], [list(row) for row in value])
    return Grid(["answer"], [[item] for item in value])


def _frame_grid(frame: Any, names: list[Any]) -> Grid:
    """The names are kept apart from the frame, as pandas can't hold every text as a label."""
    if _has_labels(frame):
        names[:0] = ["" if name is None else name for name in frame.index.names]
        frame = frame.reset_index(names=[""] * frame.index.nlevels, allow_duplicates=True)
    header = [
        " ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else name
        for name in names
    ]
    cells = frame.astype(object).where(frame.notna(), None)
    return Grid(header, [plain(list(row)) for row in cells.itertuples(index=False, name=None)])


def _has_labels(frame: Any) -> bool:
    """Row numbers left over from a filter or a sort mean nothing to the reader; labels do."""
    index = frame.index
    if index.names != [None] or index.dtype.kind not in "iu":
        return True
    # Beside a lone column of numbers they may be years, say, and nothing else tells its rows apart.
    is_lone = len(frame.columns) == 1 and frame.dtypes.iloc[0].kind in "iuf"
    return bool(is_lone and len(index) and index.max() >= len(index))
