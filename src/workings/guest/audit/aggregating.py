"""Operations that make one value from many rows: groups, sums, averages and counts."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from . import links
from .traces import ALL, Operation, Trace, is_pandas, merged

REDUCTIONS = (
    *("sum", "fsum", "nansum", "mean", "fmean", "nanmean", "average", "median", "min", "max"),
    *("std", "stdev", "var", "count", "size", "len", "shape", "nunique", "prod", "quantile"),
    *("idxmax", "idxmin", "argmax", "argmin", "corr", "cov", "skew", "kurt", "describe", "agg"),
    *("aggregate", "first", "last", "mode", "unique", "any", "all"),
)
PIVOTS = ("pivot_table", "crosstab")
_SUMS_AND_MEANS = ("sum", "fsum", "nansum", "mean", "fmean", "nanmean", "average", "median")
_COUNTS = ("len", "count", "size", "shape")


def group(operation: Operation) -> Trace:
    """`groupby` or `resample`. The rows stay as they are until the groups are summed up."""
    value, trace = operation.operands["self"], operation.traces["self"]
    if operation.name == "resample":
        return trace.but(groups=(operation.result, operation.node), size=None)
    by = operation.argument(0, "by")
    keys = [_key(value, each) for each in (by if isinstance(by, list) else [by])]
    _note_blanks(operation, [key for key in keys if key is not None])
    return trace.but(groups=(operation.result, operation.node))


def of_groups(operation: Operation, nouns: frozenset[str]) -> Trace:
    """Any method or subscript of grouped rows."""
    trace, result, name = operation.traces["self"], operation.result, operation.name
    assert trace.groups is not None
    groups, node = trace.groups
    if not is_pandas(result):
        label = operation.operands.get(0) if name == "[]" else name
        if isinstance(label, str) and label in trace.columns:
            return trace.column(label, None)
        return trace if hasattr(result, "ngroups") else trace.but(groups=None).taking(None)
    trace = trace.but(groups=None)
    if name in ("first", "last", "head", "tail", "nth") and not trace.is_ordered:
        operation.note("unordered", table=trace.table, rows=len(groups.obj))
    index = groups.obj.index
    if name not in REDUCTIONS and result.index.equals(index):
        return trace.but(mixed=ALL)
    if name in ("head", "tail", "nth", "filter", "get_group"):
        kept = trace.taking(index.get_indexer(result.index) if index.is_unique else None)
        return kept.after("pick", operation.node, rows_in=len(index), rows_out=len(result))
    functions = _functions(operation, trace)
    for function, origins in functions:
        _note_repeats(operation, trace, function, origins, group=node)
    if name in _COUNTS:
        _note_count(operation, groups.obj, nouns, group=node)
    elif any(function in _COUNTS for function, _ in functions):
        _note_count(operation, groups.obj, nouns, is_in_agg=True)
    keys = [str(each) for each in groups._grouper.names if each is not None]
    is_aligned = trace.size is not None and len(result) == groups.ngroups
    numbered = functools.partial(_group_numbers, groups)
    made_of = {p: each[0] for p, each in operation.operands.items() if isinstance(each, tuple)}
    columns = {c: trace.origins(made_of.get(c, c)) or trace.origins() for c in _labels(result)}
    return Trace(
        links=functools.cache(lambda: links.regrouped(trace.links(), numbered()))
        if trace.size is not None
        else trace.links,
        steps=trace.steps,
        size=len(result) if is_aligned else None,
        columns=columns,
        made_from=frozenset() if columns else trace.made_from,
        means_at=node if any(function == "mean" for function, _ in functions) else None,
        is_ordered=True,
        doubt=trace.doubt,
    ).after(
        "group",
        operation.node,
        function=" and ".join(dict.fromkeys(function for function, _ in functions)),
        columns=sorted({column for _, origins in functions for _, column in origins}),
        keys=keys,
        grouped_at=node,
        rows_in=len(index),
        rows_out=len(result),
    )


def value_counts(operation: Operation) -> Trace:
    value, trace, result = operation.operands["self"], operation.traces["self"], operation.result
    counted = trace.but(size=None)
    if isinstance(value, pd.Series):
        _note_blanks(operation, [value])
        if trace.size is not None and not operation.operands.get("bins"):
            numbered = functools.partial(result.index.get_indexer, value)
            grouped = functools.cache(lambda: links.regrouped(trace.links(), numbered()))
            counted = trace.but(links=grouped, size=len(result))
    is_sorted = operation.operands.get("sort", True)
    counted = counted.but(is_ordered=True, sorted_by=result.to_frame() if is_sorted else None)
    counted = counted.but(mixed=ALL if operation.operands.get("normalize") else frozenset())
    counted = counted.but(columns={}, made_from=frozenset())
    keys = [str(name) for name in result.index.names if name is not None]
    facts = {"function": "size", "columns": [], "keys": keys}
    return counted.after("group", operation.node, rows_in=len(value), rows_out=len(result), **facts)


def pivot(operation: Operation) -> Trace:
    given = operation.operands
    frame = next((each for each in given.values() if isinstance(each, pd.DataFrame)), None)
    keys = [given.get("index"), given.get("columns")]
    keys += [each for each in given.values() if isinstance(each, pd.Series)]
    flat = (each for key in keys for each in (key if isinstance(key, list) else [key]))
    columns = [key for each in flat if (key := _key(frame, each)) is not None]
    _note_blanks(operation, columns)
    traces = list(operation.traces.values())
    if given.get("dropna", True) and any(key.hasnans for key in columns):
        kept = np.flatnonzero(np.logical_and.reduce([key.notna() for key in columns]))
        traces = [each.taking(kept) for each in traces]
    own, label, function = traces[0], given.get("values"), given.get("aggfunc", "mean")
    if isinstance(label, str) and isinstance(function, str):
        _note_repeats(operation, own, function, own.origins(label), group=operation.node)
    trace = merged(traces)
    return trace.after("pivot", operation.node, rows_in=None, rows_out=len(operation.result))


def reduce(operation: Operation, nouns: frozenset[str]) -> Trace:
    """A sum, count or the like of all the rows, as a method or as a function."""
    place = "self" if "self" in operation.traces else next(iter(operation.traces))
    value, trace, name = operation.operands[place], operation.traces[place], operation.name
    is_test = pd.api.types.is_bool_dtype(value)
    if not (is_test or trace.columns):
        _note_repeats(operation, trace, name, trace.origins())
    if name in _COUNTS and is_pandas(value):
        _note_count(operation, value, nouns, selected_at=trace.selected_at)
    if name == "count" and isinstance(value, pd.Series) and value.hasnans:
        blanks = int(value.isna().sum())
        operation.note("blanks_uncounted", column=str(value.name), blanks=blanks, rows=len(value))
    if name in ("mean", "fmean", "nanmean", "average") and trace.means_at is not None:
        operation.note("mean_of_means", group=trace.means_at, groups=trace.size)
    is_count = name in ("len", "shape", "size") or (is_test and name == "sum")
    columns = [] if is_count or trace.columns else sorted({c for _, c in trace.origins()})
    if name == "sum" and is_test and isinstance(value, pd.Series):
        trace = trace.taking(np.flatnonzero(value.fillna(False)))
        trace = trace.after("filter", operation.node, rows_in=len(value), rows_out=trace.size)
    rows = len(operation.result) if name in ("mode", "unique") else 1
    result = merged([trace, *(t for key, t in operation.traces.items() if key != place)])
    if name == "mode" and rows > 1 and isinstance(value, pd.Series):
        operation.note("tie", rows=rows, at=int((value == operation.result.iloc[0]).sum()))
    function = "count" if is_count and name in (*_COUNTS, "sum") else name
    facts = {"function": function, "columns": columns, "origins": sorted(trace.made_from)}
    means_at = trace.means_at if name in ("sum", "fsum") else None
    return result.but(repeated={}, is_whole=True, means_at=means_at).after(
        "reduce", operation.node, rows_in=trace.size, rows_out=rows, **facts
    )


def note_repeated_term(operation: Operation) -> None:
    """Note `a + b`, where a join has repeated the rows of `a` for each of those of `b`."""
    terms = [trace for trace in operation.traces.values() if trace.size is not None]
    if operation.name == "+" and len(terms) == 2:
        for place, trace in operation.traces.items():
            others = {table for each in terms if each is not trace for table, _ in each.origins()}
            if others.isdisjoint(trace.repeated):
                _note_repeats(operation, trace, "sum", trace.origins(), term=place)


def _key(value: Any, key: Any) -> Any:
    if isinstance(key, str) and isinstance(value, pd.DataFrame) and key in value.columns:
        return value[key]
    return key if isinstance(key, pd.Series) else None


def _note_blanks(operation: Operation, keys: list[Any]) -> None:
    if "dropna" in operation.operands:
        return
    for key in keys:
        if blanks := int(key.isna().sum()):
            operation.note("blank_keys", column=str(key.name), blanks=blanks, rows=len(key))


def _note_repeats(
    operation: Operation, trace: Trace, function: str, origins: Any, **facts: Any
) -> None:
    """Note a sum over one table's column, after a join has repeated that table's rows."""
    tables = {table for table, _ in origins}
    if function not in _SUMS_AND_MEANS or len(tables) != 1 or not tables <= trace.repeated.keys():
        return
    (table,) = tables
    link = trace.links()[table]
    rows, distinct = int(np.count_nonzero(link.sources >= 0)), len(link.distinct_sources)
    if distinct < rows:
        operation.note(
            "repeated_by_join",
            function=function,
            table=table,
            columns=sorted(column for _, column in origins),
            labels=[str(label) for label, own in trace.columns.items() if own == origins],
            join=trace.repeated[table],
            selected_at=trace.selected_at,
            rows=rows,
            distinct=distinct,
            **facts,
        )


def _note_count(operation: Operation, value: Any, nouns: frozenset[str], **facts: Any) -> None:
    """Note a count of rows, where a column that names what the question counts has repeats."""
    frame = value.to_frame() if isinstance(value, pd.Series) else value
    for label in frame.columns:
        if label in nouns and (distinct := int(frame[label].nunique())) < frame[label].count():
            is_column = isinstance(value, pd.Series)
            counts = {"rows": len(frame), "distinct": distinct, "is_column": is_column}
            operation.note("count", column=label, **counts, **facts)


def _functions(operation: Operation, trace: Trace) -> list[tuple[str, Any]]:
    """What is worked out for each group: a function's name, and the input columns it takes."""
    own = frozenset() if trace.columns else trace.made_from
    if operation.name not in ("agg", "aggregate"):
        return [(operation.name, own)]
    found: list[tuple[Any, Any]] = []
    for place, given in operation.operands.items():
        if isinstance(given, dict):
            found += [(function, trace.origins(label)) for label, function in given.items()]
        elif isinstance(given, tuple) and len(given) == 2:
            found.append((given[1], trace.origins(given[0])))
        elif place != "self":
            found.append((given, own))
    return [
        (each if isinstance(each, str) else getattr(each, "__name__", "result"), origins)
        for functions, origins in found
        for each in (functions if isinstance(functions, list) else [functions])
    ]


def _labels(result: Any) -> list[Any]:
    return list(result.columns) if isinstance(result, pd.DataFrame) else []


def _group_numbers(groups: Any) -> Any:
    return groups.ngroup().fillna(-1).to_numpy(dtype=np.intp)
