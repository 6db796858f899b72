"""Rows that are in a table twice, as after two exports were pasted together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.watched import Watched, columns_of
from workings.confidence.audit.vocabulary import (
    counted,
    entity_of,
    is_identifier,
    named,
    singular,
    words_of,
)
from workings.inputs import InputTable

_NEARLY_UNIQUE = 0.7
_SAMPLE = 5000
_COPY = "an earlier row in every column"


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.settles_repeats(is_added_up=watched.adds_up and not _only_counts(watched)):
        return
    for table in watched.tables:
        name, key = table.input.name, _own_key(table)
        repeats = _repeats(table, key)
        if repeats is None:
            continue
        rows = watched.rows_behind(table)
        if not repeats.any() or (rows is not None and not repeats[rows].any()):
            yield Checked(f"repeated rows in {name}")
            continue
        count, whole = int(repeats.sum()), f"{counted(len(repeats), 'row')} of {name}"
        verb = "repeats" if count == 1 else "repeat"
        what = f"an earlier {key}" if key and not _are_copies(table, key, count) else _COPY
        which = f" ({key} {named(table.frame[key][repeats].unique().tolist())})" if key else ""
        yield Trial(
            kind="repeated_rows",
            tried=f"dropping the repeated rows of {name}",
            seen=f"{count:,} of {whole} {verb} {what}{which}.",
            otherwise="Without the repeats",
            codes=watched.script.after(
                f"{name} = {name}.drop_duplicates({repr(key) if key else ''})"
            ),
        )


def _only_counts(watched: Watched) -> bool:
    """Whether it was seen to do nothing but count, as `(amount > 100).sum()` does."""
    steps = watched.steps("reduce", "group", "loop", "pivot")
    return bool(steps) and all(step.get("function") in ("count", "size") for step in steps)


def _own_key(table: InputTable) -> str | None:
    """The column that should tell its rows apart: `payment_id` or a bare `id`, in payments."""
    own = {"", *map(singular, words_of(table.input.name))}
    for column in columns_of(table, "integer", "text"):
        name = column.name
        is_own = is_identifier(name) and entity_of(name) in own and not column.missing
        if is_own and _is_nearly_unique(table.frame[name]) and not _has_lines(table, name):
            return name
    return None


def _has_lines(table: InputTable, key: str) -> bool:
    """Whether the rows of one key are its several lines, with different amounts."""
    sample = _hashable(table.frame.head(_SAMPLE))
    amounts = [column.name for column in columns_of(table, "decimal")] or list(sample.columns)
    return bool(sample.duplicated([key, *amounts]).sum() < sample.duplicated(key).sum() / 2)


def _repeats(table: InputTable, key: str | None) -> Any:
    """Which rows repeat an earlier one, or None where equal rows would be no surprise."""
    frame = table.frame
    if not (key or _has_a_telling_column(table)):
        return None
    suspects = _with_equal_numbers(table) if len(frame) > _SAMPLE else np.arange(len(frame))
    repeats = np.zeros(len(frame), dtype=bool)
    repeats[suspects] = _hashable(frame.iloc[suspects]).duplicated(key)
    return repeats


def _has_a_telling_column(table: InputTable) -> bool:
    """Whether a column, such as a time or a reference, makes two equal rows unlikely."""
    frame = table.frame
    telling = (
        column.name
        for column in columns_of(table)
        if column.kind in ("date", "text") or is_identifier(column.name)
    )
    amounts = [column.name for column in columns_of(table, "decimal", "integer")]
    has_date = bool(columns_of(table, "date"))
    candidates = [*telling, *(amounts if has_date else ())]
    return len(frame.columns) > 1 and any(_is_nearly_unique(frame[each]) for each in candidates)


def _with_equal_numbers(table: InputTable) -> Any:
    """The rows that share all their numbers with another: far quicker to find than by text."""
    hashes = np.zeros(len(table.frame), dtype=np.uint64)
    for column in columns_of(table, "integer", "decimal"):
        numbers = table.frame[column.name].to_numpy(dtype=float, na_value=np.nan)
        hashes = (hashes ^ hashes >> 31) * np.uint64(0x9E3779B97F4A7C15) + numbers.view(np.uint64)
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(pd.Series(hashes).isin(shared))


def _is_nearly_unique(column: Any) -> bool:
    sample = _hashable(column.head(_SAMPLE).to_frame()).iloc[:, 0]
    return bool(sample.nunique() >= len(sample) * _NEARLY_UNIQUE)


def _are_copies(table: InputTable, key: str, count: int) -> bool:
    frame = table.frame
    return bool(_hashable(frame[frame[key].duplicated(keep=False)]).duplicated().sum() == count)


def _hashable(rows: Any) -> Any:
    """Cells from JSON or a DataFrame may be lists, which pandas can't compare."""
    return rows.astype({name: str for name, kind in rows.dtypes.items() if kind == "object"})
