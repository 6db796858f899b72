"""A category or a period that the question names, in a column that the program never looks at."""

import functools
import operator
from collections.abc import Iterator

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import named, spelling_key
from workings.confidence.audit.words import EXCLUDES, names_category, period_said, says, terms_of
from workings.inputs import InputTable

_MOST_VALUES = 5000


def categories(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    if says(wording, rf"{EXCLUDES}|includ\w+|like|such as|e\.g|example"):
        return
    written = " ".join(map(spelling_key, script.texts))
    headings = [column.name for table in watched.tables for column in columns_of(table)]
    names = set(terms_of(" ".join([*headings, *(table.input.name for table in watched.tables)])))
    for table in watched.tables:
        for column in columns_of(table, "text"):
            if column.name in script.words or not 1 < (column.distinct or 0) <= _MOST_VALUES:
                continue
            cells = table.frame[column.name]
            values = column.categories or cells.dropna().unique()
            found = [v for v in values if isinstance(v, str) and names_category(wording, v, names)]
            keys = set(map(spelling_key, found))
            if len(keys) == 1 and keys.pop() not in written:
                yield _trial(
                    watched,
                    table,
                    "ignored_category",
                    f"The question names {named(found[:1])}, which is the {column.name} of "
                    f"{int(cells.isin(found).sum()):,} of {len(cells):,} rows, and the program "
                    f"never looks at {column.name}.",
                    f"{column_text(table, column.name)}.isin({found!r})",
                    # Written as a name, it can hardly be the everyday word.
                    strong=found[0][0].isupper() and f" {found[0]}" in script.subject.question,
                )


def periods(watched: Watched) -> Iterator[Offer]:
    said, parts = period_said(watched.wording, " ".join(watched.script.words))
    if not said or any(watched.columns("date")):
        return
    for table in watched.tables:
        for column in columns_of(table, "date", "integer"):
            cells, text = table.frame[column.name], column_text(table, column.name)
            if cells.dtype.kind == "M" and "birth" not in column.name.lower():
                tests = {
                    f"({text}.dt.{part} == {number})": getattr(cells.dt, part) == number
                    for part, number in parts.items()
                }
            elif column.name.lower() in parts and column.name not in watched.script.words:
                number = parts[column.name.lower()]
                tests = {f"{text} == {number}": cells == number}
            else:
                continue
            rows = int(functools.reduce(operator.and_, tests.values()).sum())
            if 0 < rows < len(cells):
                yield _trial(
                    watched,
                    table,
                    "ignored_period",
                    f'The question says "{said}", which is the {column.name} of {rows:,} of '
                    f"{len(cells):,} rows, and the program never looks at {column.name}.",
                    " & ".join(tests),
                    # A month's export may well have a few rows from the days around it.
                    strong=rows < 0.9 * len(cells),
                )
            return


def _trial(
    watched: Watched, table: InputTable, kind: str, seen: str, test: str, *, strong: bool
) -> Trial:
    name = table.input.name
    return Trial(
        kind=kind,
        tried="keeping to the rows that the question names",
        seen=seen,
        otherwise="For those alone",
        codes=watched.script.after(f"{name} = {name}[{test}]"),
        strong=strong,
        matters=lambda other: not is_empty(other),
    )
