"""Any value as a header and rows."""

import re
from typing import Any

from workings.core.values import is_frame, is_series, plain

_IDENTIFIER = re.compile(
    r"(?i:(?<![a-z])(ids?|key|code|zip|postcode|year|no|nr|number(?! of)|phone|sku|isbn)(?![a-z]))"
    r"|[a-z]I[dD]\b"
)
_YEARS = range(1600, 2201)


class Grid:
    """A table of plain values, in which a missing cell is None."""

    def __init__(self, header: list[Any], rows: list[list[Any]]) -> None:
        self.header, self.rows = header, rows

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
    return bool(records) or is_frame(value) or is_series(value) or isinstance(value, Grid)


def holds_tables(value: Any) -> bool:
    """Whether a value is a mapping with a table in it, such as a total and the largest rows."""
    return isinstance(value, dict) and any(map(is_tabular, value.values()))


def as_grid(value: Any) -> Grid:
    """Lay a value out as a table, even if that has only one cell."""
    if isinstance(value, Grid):
        return value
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


def names_an_identifier(label: Any) -> bool:
    """Whether a column's name, or a question, speaks of something like an id or a year."""
    # A long question asks at its end, and searching all of it would hold up other threads.
    return isinstance(label, str) and bool(_IDENTIFIER.search(label[-2000:]))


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
    rows = [plain(list(row)) for row in cells.itertuples(index=False, name=None)]
    for number, dtype in enumerate(frame.dtypes):
        if (narrow := str(dtype).lower()) in ("float16", "float32"):  # `astype` added false digits
            exact = plain(frame.iloc[:, number].to_numpy(narrow, na_value=float("nan")))
            for row, cell in zip(rows, exact, strict=True):
                row[number] = None if row[number] is None else cell
    return Grid(header, rows)


def _has_labels(frame: Any) -> bool:
    """Row numbers left over from a filter or a sort mean nothing to the reader; labels do."""
    index = frame.index
    if index.names != [None] or index.dtype.kind not in "iu":
        return True
    if index.hasnans:
        return True
    if not len(index) or (index.min() >= 0 and index.max() < len(index)):
        return False
    if index.min() < 0 or (int(index.min()) in _YEARS and int(index.max()) in _YEARS):
        return True
    # Other whole numbers could be either. They are kept if nothing else tells the rows apart.
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    has_key = len(index) == 1 or any(map(names_an_identifier, frame.columns))
    return is_numeric and (len(frame.columns) == 1 or not has_key)
