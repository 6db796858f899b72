"""Rows that are in a table twice, as after two exports were pasted together."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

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
    if watched.wording.counts_every_row or re.search("duplicat|repeat", watched.wording.text):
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
    sample = table.frame.head(_SAMPLE)
    amounts = [column.name for column in columns_of(table, "decimal")] or list(sample.columns)
    return bool(sample.duplicated([key, *amounts]).sum() < sample.duplicated(key).sum() / 2)


def _repeats(table: InputTable, key: str | None) -> Any:
    """Which rows repeat an earlier one, or None where equal rows would be no surprise."""
    frame = table.frame
    if key:
        return _duplicated(frame[key])
    telling = (
        column.name
        for column in sorted(columns_of(table), key=lambda column: column.kind == "text")
        if column.kind in ("date", "text") or is_identifier(column.name)
    )
    amounts = [column.name for column in columns_of(table, "decimal", "integer")]
    has_date = bool(columns_of(table, "date"))
    candidates = [*telling, *(amounts if has_date else ())]
    column = next((each for each in candidates if _is_nearly_unique(frame[each])), None)
    if column is None or len(frame.columns) < 2:
        return None
    repeats = np.zeros(len(frame), dtype=bool)
    if _duplicated(frame[column]).any():
        suspects = np.flatnonzero(frame[column].duplicated(keep=False))
        repeats[suspects] = frame.iloc[suspects].duplicated()
    return repeats


def _duplicated(column: Any) -> Any:
    values = column.to_numpy()
    if values.dtype.kind in "iuM" and (values[1:] > values[:-1]).all():
        return np.zeros(len(values), dtype=bool)
    return column.duplicated().to_numpy()


def _is_nearly_unique(column: Any) -> bool:
    sample = column.head(_SAMPLE)
    return bool(sample.nunique() >= len(sample) * _NEARLY_UNIQUE)


def _are_copies(table: InputTable, key: str, count: int) -> bool:
    frame = table.frame
    return bool(frame[frame[key].duplicated(keep=False)].duplicated().sum() == count)
