"""The words that mark a row of totals, and the rows that have them."""

import re

import numpy as np

from workings.tables.cells import SLICE, Column, distinct, is_packed, text_at

_LABEL_COLUMNS = 4  # searched in a long table
_LAST_ROWS = 6

_SUM = (
    r"(?:(?:grand|sub|overall|sous)[- ]?)?tota(?:ls?|les?|ux|al|lt)|sum(?:me|ma)?|suma|somme"
    r"|(?:zwischen|end)summe|gesamt(?:summe|ergebnis|betrag)?|insgesamt|zusammen|razem|celkem"
    r"|toplam|yhteensä|összesen|итого|всего|[合总總小]\s*[计計]|総計|합계|총계|소계"
)
_MEAN = re.compile(r"average|avg|mean|durchschnitt|moyenne|promedio", re.IGNORECASE)
_OTHER = rf"{_MEAN.pattern}|median|count|min(?:imum)?|max(?:imum)?"
_ALONE = re.compile(rf"\W*(?:{_SUM})(?: général| general| geral)?\W*(?:\(.*\))?", re.IGNORECASE)
_WITHIN = re.compile(rf"\W*(?:{_SUM})\b.{{0,60}}|.{{0,60}}\b(?:{_SUM})\W*", re.IGNORECASE)
_STATISTIC = re.compile(rf"(?:{_OTHER})\W*", re.IGNORECASE)
# Enough of those words to find them quickly in a long column, once that is in lower case.
_STEMS = (
    "tota",
    "sum",
    "gesamt",
    "zusammen",
    "razem",
    "celkem",
    "toplam",
    "yhteensä",
    "összesen",
    "итого",
    "всего",
    "计",
    "計",
    "계",
)


def is_totals_label(cell: str) -> bool:
    """Whether a cell says "Total" or "North total". So does "Total Tools Ltd"."""
    return len(cell) < 100 and bool(_WITHIN.fullmatch(cell))


def is_bare_totals_label(cell: str) -> bool:
    """Whether a cell says "Total" and no more."""
    return len(cell) < 100 and bool(_ALONE.fullmatch(cell))


def is_statistic_label(cell: str) -> bool:
    return bool(_STATISTIC.fullmatch(cell))


def labelled_rows(columns: list[Column]) -> dict[int, str]:
    """The rows that have a word for a total, and any statistics under them at the end."""
    size = len(columns[0])
    found: dict[int, str] = {}
    for column in columns[: None if size <= SLICE else _LABEL_COLUMNS]:
        for start in range(0, size, SLICE):
            for row in _labels_in(column[start : start + SLICE]):
                found.setdefault(start + row, text_at(column, start + row))
    for row in range(max(size - _LAST_ROWS, 1), size):
        cells = list(filter(None, (text_at(column, row) for column in columns)))
        said = list(filter(is_totals_label, cells))
        # Max and Count can be names, so they need a total above them.
        if cells and is_statistic_label(cells[0]) and (row - 1 in found or _MEAN.match(cells[0])):
            said.append(cells[0])
        if said:
            found.setdefault(row, said[0])
    return found


def _labels_in(column: Column) -> list[int]:
    if is_packed(column) and (data := column.tobytes()).isascii():
        data = data.lower()
        stems = [stem.encode() for stem in _STEMS]
        # Looking for one letter is many times quicker than looking for a word.
        if not any(all(letter in data for letter in stem) and stem in data for stem in stems):
            return []
    codes, texts = distinct(column)
    text = "\0".join(texts).lower()
    if not (stems_seen := [stem for stem in _STEMS if stem in text]):
        return []
    likely = re.compile("|".join(stems_seen), re.IGNORECASE).search
    hits = [bool(likely(cell)) and is_totals_label(cell) for cell in texts]
    return np.flatnonzero(np.array(hits)[codes]).tolist()
