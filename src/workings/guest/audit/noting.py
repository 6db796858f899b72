"""Facts about operations that leave the rows as they are, such as arithmetic."""

import itertools
import re
from typing import Any

import numpy as np
import pandas as pd

from .traces import Operation, is_pandas

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_SAMPLE = 50


def blank_operand(operation: Operation) -> None:
    """Note the rows in which one operand's blank wipes out the other's number."""
    columns = {p: v for p, v in operation.operands.items() if isinstance(v, pd.Series)}
    if len(columns) != 2 or not all(each.dtype.kind in "fiu" for each in columns.values()):
        return
    for (place, column), (_, other) in zip(columns.items(), reversed(columns.items()), strict=True):
        if place in operation.traces and column.hasnans and column.index.equals(other.index):
            lost = int(np.count_nonzero(column.isna().to_numpy() & other.notna().to_numpy()))
            origins = sorted(operation.traces[place].origins())
            if lost:
                facts = {"operand": place, "origins": origins, "rows": len(column)}
                operation.note("blank_operand", blanks=lost, **facts)


def sum_of_means(operation: Operation) -> None:
    """Note `sum(means) / len(means)`."""
    total, count = operation.traces.get(0), operation.operands.get(1)
    if operation.name == "/" and total and total.means_at is not None and total.is_whole:
        step = total.steps[-1]
        if step["type"] == "reduce" and isinstance(count, int) and count == step["rows_in"]:
            operation.note("mean_of_means", group=total.means_at, groups=count)


def overwritten_keys(operation: Operation) -> None:
    """Note a dict that keeps only the last row of each key."""
    trace, result = next(iter(operation.traces.values())), operation.result
    is_of_rows = not isinstance(operation.operands.get("self"), pd.DataFrame)
    is_made = operation.name in ("dict", "to_dict") and isinstance(result, dict) and is_of_rows
    if is_made and len(result) < (trace.size or 0):
        operation.note("unordered", table=trace.table, rows=trace.size, keys=len(result))


def text_order(operation: Operation) -> None:
    """Note texts that are put in order, and are all numbers."""
    name, result, given = operation.name, operation.result, operation.operands
    if "key" in given:
        return
    texts: Any = ()
    if name in ("min", "max") and isinstance(result, str):
        texts = [result]
    elif name == "sorted":
        texts = result
    elif name == "sort_values" and is_pandas(result):
        by = operation.argument(0, "by")
        is_column = isinstance(result, pd.DataFrame) and isinstance(by, str) and by in result
        texts = result[by] if is_column else result if isinstance(result, pd.Series) else ()
        texts = texts.head(_SAMPLE).dropna() if len(texts) else ()
    few = list(itertools.islice(texts, _SAMPLE))
    if few and all(isinstance(each, str) and _NUMBER.fullmatch(each) for each in few):
        operation.note("text_order")
