"""Operations that keep some of the rows, or put them in another order."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .traces import Fact, Operation, Trace, cell_text, is_pandas

SUBSCRIPTS = ("[]", ".loc[]", ".iloc[]", ".at[]", ".iat[]")
METHODS = (
    *("query", "dropna", "drop_duplicates", "drop", "sample", "take", "between_time", "head"),
    *("tail", "nlargest", "nsmallest", "sort_values", "sort_index"),
)
_BY_VALUES = ("sort_values", "dropna", "drop_duplicates", "nlargest", "nsmallest")
_MOST_POSITIONS = 100


def subscript(operation: Operation, look_up: Callable[[Any], Trace | None]) -> Trace:
    """`table[key]`, with or without `.loc` or `.iloc`."""
    value, trace, key = operation.operands["self"], operation.traces["self"], operation.operands[0]
    if trace.is_whole:
        return trace
    if not is_pandas(value):
        return _of_sequence(operation, value, trace, key)
    is_frame, by_position = isinstance(value, pd.DataFrame), operation.name.startswith(".i")
    rows, labels = key, None
    if is_frame and operation.name == "[]" and not (isinstance(key, slice) or _is_mask(key)):
        rows, labels = slice(None), key
    elif is_frame and isinstance(key, tuple) and len(key) == 2:
        rows, labels = key[0], value.columns[key[1]] if by_position else key[1]
    if not (isinstance(rows, slice) and rows == slice(None)):
        by_position |= operation.name == "[]" and _is_slice_of_positions(rows)
        trace = _rows(operation, trace, _positions(value, rows, by_position), rows, by_position)
        trace = _named_by_extreme(trace, look_up(rows))
    elif labels is not None and trace.size is None and not trace.columns:
        return trace.taking(None)  # each column of a pivot table has rows of its own
    if isinstance(labels, str | int):
        return trace.column(labels, operation.node)
    return trace


def method(operation: Operation) -> Trace:
    """One of `METHODS`, whose result keeps the labels of the rows that it kept."""
    value, trace, result = operation.operands["self"], operation.traces["self"], operation.result
    if trace.is_whole:
        return trace
    name, index = operation.name, trace.index if trace.index is not None else value.index
    is_known = index.is_unique and not operation.operands.get("ignore_index")
    positions = index.get_indexer(result.index) if is_known else _done_again(operation)
    if name.startswith("sort"):
        kept = trace.but(size=None) if positions is None else trace.taking(positions)
        return kept.but(is_ordered=True, sorted_by=_sort_keys(operation, result))
    if len(result) == len(index) and name in ("drop", "dropna", "drop_duplicates"):
        return trace
    if name in ("head", "tail"):
        size = len(result)
        positions = np.arange(size) + (len(index) - size) * (name == "tail")
        _note_cut(operation, trace, positions)
    elif name == "drop_duplicates" and not trace.is_ordered and operation.argument(0, "subset"):
        operation.note("unordered", table=trace.table, rows=len(index))
    kept = trace.taking(positions)
    if name in ("nlargest", "nsmallest"):
        _note_tie_at_end(operation, value, result)
        kept = kept.but(is_ordered=True, sorted_by=_sort_keys(operation, result))
    step = "filter" if name == "query" else name
    return kept.after(step, operation.node, rows_in=len(index), rows_out=len(result))


def sorted_items(operation: Operation) -> Trace:
    """`sorted`. A list's rows are found again by identity, if each is an object of its own."""
    items, trace = operation.operands[0], operation.traces[0]
    places = {id(item): n for n, item in enumerate(items)} if isinstance(items, list) else {}
    if not places or len(places) != trace.size:
        return trace.but(size=None, sorted_by=None)
    positions = np.array([places[id(item)] for item in operation.result])
    return trace.taking(positions).but(is_ordered=True, sorted_by=None)


def extreme(operation: Operation) -> None:
    """Note a tie for `idxmax` and its kin, which give only the first."""
    value = operation.operands.get("self", operation.operands.get(0))
    value = (
        pd.Series(value) if isinstance(value, list | np.ndarray) and np.ndim(value) == 1 else value
    )
    if isinstance(value, pd.Series) and len(value):
        best = value.max() if operation.name.endswith("max") else value.min()
        if len(tied := np.flatnonzero((value == best).fillna(False))) > 1:
            operation.note("tie", rows=len(tied), at=cell_text(best), last=int(tied[-1]))


def _done_again(operation: Operation) -> Any:
    """The positions that a method keeps, where the result's labels don't tell them."""
    given = {p: each for p, each in operation.operands.items() if p not in ("self", "ignore_index")}
    if operation.name not in _BY_VALUES or given.get("inplace"):
        return None
    redo = getattr(operation.operands["self"].reset_index(drop=True), operation.name)
    arguments = [given.pop(place) for place in list(given) if isinstance(place, int)]
    try:
        return redo(*arguments, **given).index.to_numpy()
    except KeyError:  # it goes by a level of the index
        return None


def _rows(operation: Operation, trace: Trace, positions: Any, key: Any, by_position: bool) -> Trace:
    size = len(operation.operands["self"])
    index = getattr(operation.operands["self"], "index", None)
    is_rank = trace.sorted_by is not None and pd.RangeIndex(size).identical(index)
    if (by_position or is_rank) and positions is not None and not _is_mask(key):
        _note_cut(operation, trace, positions)
    kept = trace.taking(positions)
    count = None if positions is None else len(positions)
    if count == size and not _is_mask(key):
        return kept
    facts: Fact = {"rows_in": size, "rows_out": count}
    if _is_mask(key):
        return kept.after("filter", operation.node, **facts)
    value = operation.operands["self"]
    if count == 1 and is_pandas(value) and np.ndim(key) == 0 and not isinstance(key, slice):
        kept = kept.but(size=None, sorted_by=None, is_whole=True)
    if by_position or not pd.api.types.is_scalar(key):
        return kept.after("pick", operation.node, **facts)
    return kept.after("pick", operation.node, label=cell_text(key), **facts)


def _named_by_extreme(picked: Trace, key: Trace | None) -> Trace:
    """A pick whose label came from `idxmax` is told as the row with the highest value."""
    *before, step = picked.steps
    found_by = key.steps[-1] if key else {}
    if "label" not in step or found_by.get("function") not in ("idxmax", "idxmin"):
        return picked
    return picked.but(steps=(*before, step | {n: found_by[n] for n in ("function", "columns")}))


def _of_sequence(operation: Operation, value: Any, trace: Trace, key: Any) -> Trace:
    """A list, array or index that still has one item for each row."""
    if trace.size is None or isinstance(value, dict | str):
        return trace.but(size=None) if isinstance(value, str) else trace.taking(None)
    positions = np.atleast_1d(np.arange(trace.size)[key[0] if isinstance(key, tuple) else key])
    kept = _rows(operation, trace, positions, key, True)
    is_one = len(positions) == 1 and not isinstance(key, slice)
    return kept.but(size=None, is_whole=True) if is_one else kept


def _positions(value: Any, key: Any, by_position: bool) -> Any:
    if _is_mask(key) and (not is_pandas(key) or key.index.equals(value.index)):
        return np.flatnonzero(key.fillna(False) if is_pandas(key) else key)
    if callable(key):
        return _positions(value, key(value), by_position)
    numbers = pd.Series(np.arange(len(value)), index=value.index)
    try:
        return np.atleast_1d(numbers.iloc[key] if by_position else numbers.loc[key])
    except (LookupError, TypeError, ValueError):
        return None


def _is_mask(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and isinstance(key[0], bool | np.bool_)
    return getattr(key, "ndim", 0) == 1 and pd.api.types.is_bool_dtype(key)


def _is_slice_of_positions(key: Any) -> bool:
    return isinstance(key, slice) and all(isinstance(n, int | None) for n in (key.start, key.stop))


def _sort_keys(operation: Operation, result: Any) -> Any:
    if operation.name == "sort_index" or "key" in operation.operands:
        return None
    if isinstance(result, pd.Series):
        return result.to_frame()
    is_sort = operation.name == "sort_values"
    labels = operation.argument(0, "by") if is_sort else operation.argument(1, "columns")
    labels = labels if isinstance(labels, list) else [labels]
    return result[labels] if all(label in result.columns for label in labels) else None


def _note_cut(operation: Operation, trace: Trace, positions: Any) -> None:
    """Rows taken by position are arbitrary if they aren't sorted, or if the next one ties."""
    if trace.size is None or not 0 < len(positions) < trace.size:
        return
    if not trace.is_ordered:
        if len(positions) <= _MOST_POSITIONS:
            is_last = bool(positions.min() > 0 and positions.max() == trace.size - 1)
            operation.note("unordered", table=trace.table, rows=trace.size, is_last=is_last)
        return
    if trace.sorted_by is None or len(positions) > _MOST_POSITIONS:
        return
    for edge, beyond in (
        (positions.max(), positions.max() + 1),
        (positions.min(), positions.min() - 1),
    ):
        same = (trace.sorted_by == trace.sorted_by.iloc[edge]).all(axis=1).to_numpy()
        if 0 <= beyond < trace.size and same[beyond]:
            other = [int(beyond if each == edge else each) for each in positions]
            at = cell_text(trace.sorted_by.iloc[edge, 0])
            operation.note("tie", rows=int(same.sum()), at=at, other=other)
            return


def _note_tie_at_end(operation: Operation, value: Any, result: Any) -> None:
    keys = _sort_keys(operation, result)
    if keys is None or not len(keys) or operation.operands.get("keep", "first") != "first":
        return
    every = value.to_frame() if isinstance(value, pd.Series) else value[list(keys.columns)]
    tied, kept = ((each == keys.iloc[-1]).all(axis=1).sum() for each in (every, keys))
    if tied > kept:
        operation.note("tie", rows=int(tied), at=cell_text(keys.iloc[-1, 0]))
