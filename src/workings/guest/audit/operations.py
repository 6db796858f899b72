"""From the traces of an operation's operands to the trace of its result."""

from collections.abc import Callable, Iterable, Sized
from typing import Any

import numpy as np
import pandas as pd

from . import aggregating, joining, noting, selecting
from .traces import ALL, Operation, Trace, is_pandas, merged

_ARITHMETIC = ("+", "-", "*", "/", "add", "sub", "mul", "div", "multiply", "subtract")
# These give one item for each row, in the same order, though not under the same index.
_SAME_ROWS = (
    *("reset_index", "set_index", "set_axis", "rename", "rename_axis", "to_frame", "tolist"),
    *("to_list", "to_numpy", "values", "index", "items", "iterrows", "itertuples", "to_dict"),
    *("list", "tuple", "zip", "enumerate", "dict", "array", "asarray", "dt", "str", "cat"),
    *("where", "select", "Series", "DataFrame", "keys", "map", "rolling", "expanding", "ewm"),
)
# In their results, a row's value draws on other rows.
_MIXING = (
    *("shift", "diff", "pct_change", "cumsum", "cumprod", "cummax", "cummin", "rank", "ffill"),
    *("bfill", "interpolate", "rolling", "expanding", "ewm"),
)
# These give fewer items than they get, and yet use them all.
_CONDENSING = ("container", "set", "Counter", "dict", "to_dict", "pivot", "unstack", "apply", "T")
_PICKING = ("get", "xs", "pop", "filter", "pipe", "most_common", "islice", "compress")


def trace_of(
    operation: Operation, nouns: frozenset[str], look_up: Callable[[Any], Trace | None]
) -> Trace:
    """The result's trace. `nouns` are the columns that could be what the question counts."""
    name, result = operation.name, operation.result
    value, own = operation.operands.get("self"), operation.traces.get("self")
    if own and own.groups:
        return aggregating.of_groups(operation, nouns)
    noting.text_order(operation)
    noting.overwritten_keys(operation)
    if name in ("idxmax", "idxmin", "argmax", "argmin"):
        selecting.extreme(operation)
    if name in ("merge", "join") and isinstance(result, pd.DataFrame):
        return joining.merge(operation)
    if name == "concat" and isinstance(parts := operation.argument(0, "objs"), list | tuple):
        return joining.concat(operation, [look_up(part) for part in parts])
    if name in aggregating.PIVOTS:
        return aggregating.pivot(operation)
    is_by_label = name in ("get", "xs") and isinstance(value, pd.Series)
    if own and (name in selecting.SUBSCRIPTS or is_by_label) and not _is_accessor(value):
        return selecting.subscript(operation, look_up)
    if name == "sorted" and 0 in operation.traces:
        return selecting.sorted_items(operation)
    if own and is_pandas(value) and (trace := _of_method(operation, value, own)):
        return trace
    if name in _ARITHMETIC:
        noting.blank_operand(operation)
        noting.sum_of_means(operation)
        aggregating.note_repeated_term(operation)
    has_rows = [t for p, t in operation.traces.items() if _has_rows(operation.operands[p], t)]
    if name in aggregating.REDUCTIONS and has_rows and not _is_row_by_row(operation):
        return aggregating.reduce(operation, nouns)
    return _of_anything_else(operation)


def _of_method(operation: Operation, value: Any, own: Trace) -> Trace | None:
    name = operation.name
    if name in ("groupby", "resample"):
        return aggregating.group(operation)
    if name == "value_counts":
        return aggregating.value_counts(operation)
    if name in selecting.METHODS and is_pandas(operation.result):
        return selecting.method(operation)
    if name == "map" and 0 in operation.traces and not callable(operation.operands[0]):
        return joining.lookup(operation)
    if isinstance(value, pd.DataFrame) and len(operation.operands) == 1 and name in own.columns:
        is_column = isinstance(operation.result, pd.Series) and operation.result.name == name
        if is_column:
            return own.column(name, operation.node)
    return None


def _of_anything_else(operation: Operation) -> Trace:
    """Keep the rows apart if the result has one item for each. Otherwise it draws on them all."""
    result, traces = operation.result, operation.traces
    place = next((p for p, trace in traces.items() if trace.size is not None), None)
    if place is None or not _has_the_same_rows(operation, operation.operands[place], traces[place]):
        return _of_them_all(operation)
    own = traces[place]
    # What a column is tested against picks rows, and is not itself part of the value.
    alike = [t for t in traces.values() if t.size == own.size and operation.name != "isin"] or [own]
    trace = merged(alike, size=own.size).but(is_ordered=own.is_ordered, sorted_by=own.sorted_by)
    if isinstance(result, pd.DataFrame):
        renamed = operation.operands.get("columns") if operation.name == "rename" else None
        old = {new: label for label, new in renamed.items()} if isinstance(renamed, dict) else {}
        columns = {c: own.origins(old.get(c, c)) or trace.made_from for c in result.columns}
        trace = trace.but(columns=columns, made_from=frozenset())
    with_a_summary = operation.name in _ARITHMETIC and any(t.is_whole for t in traces.values())
    if with_a_summary or operation.name in _MIXING:
        trace = trace.but(mixed=ALL)
    elif operation.name == "operator":  # a comparison, which only picks rows
        trace = trace.but(mixed=frozenset())
    return trace.but(means_at=own.means_at if len(alike) == 1 else None)


def _of_them_all(operation: Operation) -> Trace:
    """A result draws on all its operands' rows, unless it could be a selection from them."""
    name, result, trace = operation.name, operation.result, merged(list(operation.traces.values()))
    given = [operation.operands[p] for p, each in operation.traces.items() if not each.is_whole]
    given = [each for each in given if isinstance(each, Iterable) and not isinstance(each, str)]
    longest = max((len(each) for each in given if isinstance(each, Sized)), default=0)
    if given and name in _PICKING:
        return trace.taking(None)
    if name in _CONDENSING or name in ("columns", "dtypes"):
        return trace
    if isinstance(result, list | pd.Series | pd.DataFrame) and len(result) < longest:
        return trace.taking(None)
    is_summary = isinstance(result, tuple) or (
        isinstance(result, np.ndarray) and result.size < longest  # a fit or a correlation
    )
    return trace.but(is_whole=True) if is_summary else trace


def _has_the_same_rows(operation: Operation, value: Any, own: Trace) -> bool:
    result = operation.result
    if is_pandas(result) and is_pandas(value) and result.index.equals(value.index):
        return True
    if operation.name in ("to_dict", "items", "keys", "list") and isinstance(value, pd.DataFrame):
        return operation.name == "to_dict" and isinstance(result, list)
    is_elementwise = isinstance(result, np.ndarray) and operation.name not in ("sort", "argsort")
    if not (operation.name in _SAME_ROWS or is_elementwise or _is_accessor(value)):
        return False
    return not hasattr(result, "__len__") or np.ndim(result) == 0 or len(result) == own.size


def _has_rows(value: Any, trace: Trace) -> bool:
    is_collection = hasattr(value, "__iter__") and not isinstance(value, str)
    return is_collection and (trace.size is not None or is_pandas(value) or bool(trace.steps))


def _is_row_by_row(operation: Operation) -> bool:
    is_across = operation.operands.get("axis") in (1, "columns")
    return is_across or _is_accessor(operation.operands.get("self"))


def _is_accessor(value: Any) -> bool:
    """Whether this is what `.str`, `.dt` or `.rolling()` gives, whose methods keep the rows."""
    kind = type(value)
    return kind.__name__.endswith(("Methods", "Properties", "Accessor", "Rolling", "Expanding"))
