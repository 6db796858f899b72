"""Which of an analysis's files, and which of that file's tables, a new edition follows."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.workspace.contents import StoredFile, StoredTable

_LEAST_LIKENESS = 0.5
_CLOSE = 0.25  # among files that are this nearly as alike as the best, the names decide


def best_match(new: StoredFile, files: Sequence[StoredFile]) -> StoredFile | None:
    """The file that a new one is a later edition of: by its columns, and then by its name.

    Raises:
        UsageError: It is just as much like two of them.
    """
    likeness = {old.id: _likeness(new, old, files) for old in files}
    least = max([_LEAST_LIKENESS, *(each - _CLOSE for each in likeness.values())])

    def rank(old: StoredFile) -> tuple[bool, int, float]:
        # The first edition's name, as north_dec is as much like south_dec as south_nov is.
        shared = _words(old.stem) & _words(Path(new.name).stem)
        return old.name == new.name, len(shared), likeness[old.id]

    close = sorted((old for old in files if likeness[old.id] >= least), key=rank, reverse=True)
    if close[1:] and rank(close[0]) == rank(close[1]):
        raise UsageError(
            f"{new.name} could take the place of {close[0].name} or of {close[1].name}. "
            "Replace the one that you mean."
        )
    return next(iter(close), None)


def renamed(
    lost: Sequence[StoredTable], kept: Sequence[StoredTable], new: Sequence[StoredTable]
) -> dict[int, str]:
    """For each new table that is a `lost` one on a renamed sheet, its index and that one's name.

    Where a `kept` table has the same columns, the sheets are a series, and none stands for another.
    """

    def rank(old: StoredTable, table: StoredTable) -> tuple[int, float]:
        was, now = (_words(" ".join(filter(None, place_of(t.options)[:2]))) for t in (old, table))
        return len(was & now), _shared(old.columns, table.columns)

    pairs = [
        (old, table)
        for old in lost
        if not any(each.columns == old.columns for each in kept)
        for table in new
        if _shared(old.columns, table.columns) >= _LEAST_LIKENESS
    ]
    best: dict[tuple[bool, str], list[tuple[int, float]]] = {}
    for old, table in pairs:
        for side in ((True, old.name), (False, table.name)):
            best[side] = sorted([*best.get(side, ()), rank(old, table)])[-2:]

    def is_sole_best(ranks: list[tuple[int, float]], own: tuple[int, float]) -> bool:
        return own == ranks[-1] and ranks.count(own) == 1

    return {
        table.index: old.name
        for old, table in pairs
        if is_sole_best(best[True, old.name], rank(old, table))
        and is_sole_best(best[False, table.name], rank(old, table))
    }


def place_of(options: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """Where in its file a table lies: its member of a zip, its sheet and its block."""
    sheet = options["carried"].get("sheet") or options["given"].get("sheet")
    return options.get("member"), sheet, options["detected"].get("block")


def _likeness(new: StoredFile, old: StoredFile, files: Sequence[StoredFile]) -> float:
    before, now = ([name for t in each.tables for name in t.columns] for each in (old, new))
    if before and now:
        return max(_shared(before, now), _LEAST_LIKENESS * (old.name == new.name))
    if old.kind != new.kind:
        return 0
    if old.kind == "database" and [each.kind for each in files].count("database") == 1:
        return 1
    was, is_now = (Path(each.name).stem.lower() for each in (old, new))
    return difflib.SequenceMatcher(None, was, is_now).ratio()


def _shared(before: Collection[str], now: Collection[str]) -> float:
    ours, theirs = ({name.casefold() for name in names} for names in (before, now))
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def _words(name: str) -> set[str]:
    return set(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
