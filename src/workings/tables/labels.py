"""The words that mark a row of totals."""

import re

_SUM = (
    r"(?:(?:grand|sub|overall|sous)[- ]?)?tota(?:ls?|les?|ux|al|lt)|sum(?:me|ma)?|suma|somme"
    r"|(?:zwischen|end)summe|gesamt(?:summe|ergebnis|betrag)?|insgesamt|zusammen|razem|celkem"
    r"|toplam|yhteensä|összesen|итого|всего|[合总總小]\s*[计計]|総計|합계|총계|소계"
)
_OTHER = r"average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|durchschnitt|moyenne|promedio"
_ALONE = re.compile(rf"\W*(?:{_SUM})(?: général| general| geral)?\W*(?:\(.*\))?", re.IGNORECASE)
_WITHIN = re.compile(rf"\W*(?:{_SUM})\b.{{0,60}}|.{{0,60}}\b(?:{_SUM})\W*", re.IGNORECASE)
_STATISTIC = re.compile(rf"(?:{_OTHER})\W*", re.IGNORECASE)
# Enough of those words to find them quickly in a long column, once that is in lower case.
STEMS = (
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
