"""Operations that put two tables together: merges, lookups with `map`, and `concat`."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from . import links
from .traces import Fact, Operation, Trace, cell_text, merged

_NO_ROWS = Trace(links=dict)
_SAMPLE = 4


def merge(operation: Operation) -> Trace:
    """`merge` or `join`. It is done again on the keys alone, to learn which rows were paired."""
    is_method = isinstance(operation.operands.get("self"), pd.DataFrame)
    places = ("self", 0) if is_method else (0, 1)
    names = ("left", "other" if operation.name == "join" else "right")
    left, right = (
        pd.DataFrame(operation.argument(p, n))  # type: ignore[arg-type]
        for p, n in zip(places, names, strict=True)
    )
    sides = [
        operation.traces.get(p) or operation.traces.get(n) or _NO_ROWS
        for p, n in zip(places, names, strict=True)
    ]
    how = operation.argument(2 - is_method, "how", "inner")
    if operation.name == "join":
        how = operation.argument(2, "how", "left")
    keys = _keys(operation, left, right, 3 - is_method)
    ours, theirs = (_key_frame(frame, key) for frame, key in zip((left, right), keys, strict=True))
    on = list(ours.columns)
    pairs = ours.assign(l=np.arange(len(left))).merge(
        theirs.assign(r=np.arange(len(right))), how=how, on=None if how == "cross" else on
    )
    taken = [pairs[side].fillna(-1).to_numpy(dtype=np.intp) for side in "lr"]
    described = [
        _side(trace, key, values, own, other)
        for trace, key, values, own, other in zip(
            sides, keys, (ours, theirs), taken, taken[::-1], strict=True
        )
    ]
    facts: Fact = {"how": how, "sides": described, "rows_in": len(left), "rows_out": len(pairs)}
    operation.note("join", **facts)
    trace = merged([t.taking(p) for t, p in zip(sides, taken, strict=True) if t is not _NO_ROWS])
    repeated = {
        table: {
            "node": operation.node,
            "key": [_label(operation, label, n) for label in side["key"]],
            "other": described[1 - n]["table"],
            "is_looked_up": n == 1,
        }
        for n, (side, each) in enumerate(zip(described, sides, strict=True))
        if side["multiplied"] and not side["repeated_keys"] and side["key"]
        for table in {table for table, _ in each.origins()}
    }
    return trace.but(
        size=len(pairs) if len(pairs) == len(operation.result) else None,
        columns=_columns(operation, left, right, sides),
        made_from=frozenset(),
        repeated=trace.repeated | repeated,
    ).after("join", operation.node, **facts)


def lookup(operation: Operation) -> Trace:
    """`column.map(other)`, which is a left join to the other's index or keys."""
    column, trace = operation.operands["self"], operation.traces["self"]
    other = operation.traces[0]
    mapping = operation.operands[0]
    keys = mapping.index if isinstance(mapping, pd.Series) else pd.Index(list(mapping))
    positions = keys.get_indexer(column)
    found = other.taking(positions if other.size == len(keys) else None)
    ours = _side(trace, None, column.to_frame(), np.arange(len(column)), positions)
    ours["origins"] = sorted(trace.origins())
    theirs = {"table": other.table, "has_steps": len(other.steps) > 1}
    facts = {"how": "left", "sides": [ours, theirs], "rows_in": len(column)}
    result = merged([trace, found], size=trace.size).but(made_from=other.origins())
    return result.after("join", operation.node, rows_out=len(column), **facts)


def concat(operation: Operation, parts: list[Trace | None]) -> Trace:
    """`pd.concat`, with the trace of each part."""
    known = [each for each in parts if each]
    sizes = [len(each) for each in operation.argument(0, "objs")]
    is_stacked = operation.operands.get("axis", 0) in (0, "index")
    if not is_stacked or any(each.size is None for each in known):
        return merged(known)
    starts = np.cumsum([0, *sizes])

    def shifted() -> links.Links:
        return links.combined(
            links.regrouped(each.links(), np.arange(size) + start)
            for each, size, start in zip(parts, sizes, starts, strict=False)
            if each
        )

    labels = {label for each in known for label in each.columns}
    columns = {label: frozenset().union(*(t.origins(label) for t in known)) for label in labels}
    trace = merged(known, size=sum(sizes)).but(links=functools.cache(shifted), columns=columns)
    return trace.after("concat", operation.node, rows_in=sizes[0], rows_out=sum(sizes))


def _keys(operation: Operation, left: Any, right: Any, place: int) -> list[Any]:
    """Each side's key columns, or None where its index is the key."""
    given = operation.operands
    if operation.name == "join":
        keys = [operation.argument(1, "on"), None]
    elif given.get("left_index") or given.get("right_index") or "left_on" in given:
        keys = [given.get("left_on"), given.get("right_on")]
    elif given.get("how") == "cross":
        keys = [[], []]
    else:
        shared = [label for label in left.columns if label in right.columns]
        keys = [operation.argument(place, "on") or shared] * 2
    return [key if isinstance(key, list | None) else [key] for key in keys]


def _key_frame(frame: Any, key: Any) -> Any:
    if key is not None and not all(label in frame.columns for label in key):
        frame = frame.reset_index()
    values = frame.index.to_frame() if key is None else frame[key]
    return values.reset_index(drop=True).set_axis(range(values.shape[1]), axis=1)


def _side(trace: Trace, key: Any, values: Any, own: Any, other: Any) -> Fact:
    """What a join did to one side, whose row `own[n]` it paired with the other's `other[n]`."""
    paired = (own >= 0) & (other >= 0)
    matches = np.bincount(own[paired], minlength=len(values))
    unmatched = values[matches == 0].drop_duplicates()
    # This side's keys repeat if a row of the other side has several matches.
    partners = np.bincount(other[paired], minlength=1)
    shared = np.flatnonzero(partners > 1)[:_SAMPLE]
    repeats = values.iloc[own[paired][np.isin(other[paired], shared)]].drop_duplicates()
    return {
        "table": trace.table,
        "key": key and [str(label) for label in key],
        "origins": sorted(trace.origins(key)) if key else [],
        "rows": len(values),
        "has_steps": len(trace.steps) > 1,
        "is_filtered": any(step["type"] not in ("input", "join", "group") for step in trace.steps),
        "unmatched": int(np.count_nonzero(matches == 0)),
        "unmatched_keys": _sample(unmatched),
        "multiplied": int(np.count_nonzero(matches > 1)),
        "repeated_keys": _sample(repeats),
    }


def _sample(keys: Any) -> list[Any]:
    rows = keys.head(_SAMPLE).itertuples(index=False, name=None)
    return [cell_text(row[0] if len(row) == 1 else row) for row in rows]


def _columns(operation: Operation, left: Any, right: Any, sides: list[Trace]) -> dict[Any, Any]:
    return {
        _label(operation, label, n): sides[n].origins(label)
        for n, frame in ((1, right), (0, left))
        for label in frame.columns
    }


def _label(operation: Operation, label: Any, side: int) -> Any:
    """What a column of the left (0) or right (1) side is called in the result."""
    given = operation.operands
    suffixes = given.get("suffixes") or (given.get("lsuffix", "_x"), given.get("rsuffix", "_y"))
    suffixed = f"{label}{suffixes[side] or ''}"
    return suffixed if suffixed in operation.result.columns else label
