"""A category or a period that the question names, in a column that the program never looks at."""

import dataclasses
import functools
import operator
import re
from collections.abc import Iterator

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.probes.question.rates import applied_rate, for_some_rows
from workings.confidence.audit.python.watched import Watched, column_text, columns_of, yes_of
from workings.confidence.audit.vocabulary import named, spelling_key
from workings.confidence.audit.words import (
    EXCLUDES,
    goes_beyond_period,
    names_category,
    names_column,
    period_said,
    says,
    terms_of,
)
from workings.inputs import InputTable

_Key = tuple[InputTable, str]
_MOST_VALUES = 5000


def categories(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    if says(wording, r"(?<!not )includ\w+|like|such as|e\.g|example|whether|regardless"):
        return
    given = [table for table in script.subject.sources.tables if table.frame is not None]
    headings = [column.name for table in given for column in columns_of(table)]
    names = set(terms_of(" ".join([*headings, *(table.input.name for table in given)])))
    written = " ".join(map(spelling_key, script.texts))
    unread = (each for each in given if all(each is not read for read in watched.tables))
    lookups = [(each, key) for each in unread if (key := _shared_key(watched, each))]
    for table, shared in (*((each, None) for each in watched.tables), *lookups):
        for column in columns_of(table, "text"):
            if column.name in script.words or not 1 < (column.distinct or 0) <= _MOST_VALUES:
                continue
            values = column.categories or table.frame[column.name].dropna().unique()
            found = [v for v in values if isinstance(v, str) and names_category(wording, v, names)]
            keys = set(map(spelling_key, found))
            # If its table is never read, the text can only have been sought in the wrong column.
            if len(keys) == 1 and (keys.pop() not in written or shared):
                yield _of_category(watched, table, column.name, found, shared)


def flags(watched: Watched) -> Iterator[Offer]:
    """A column of yes and no, such as `taxable`, that the question names."""
    if says(watched.wording, r"whether|regardless|or not|alike|includ\w+"):
        return
    for table in watched.tables:
        for column in columns_of(table, "text"):
            words = [word for word in terms_of(column.name) if word not in ("is", "has", "flag")]
            yes = column.name not in watched.script.words and yes_of(column)
            if yes and words and names_column(watched.wording, " ".join(words)):
                rows = int(table.frame[column.name].eq(yes).sum())
                yield _trial(
                    watched,
                    table,
                    "ignored_category",
                    f"The question speaks of {column.name}, which is {named([yes])} in "
                    f"{rows:,} of {len(table.frame):,} rows, "
                    "and the value takes no account of that column.",
                    f"{column_text(table, column.name)} == {yes!r}",
                    strong=True,
                )


def _shared_key(watched: Watched, table: InputTable) -> _Key | None:
    """The table of the script's whose rows this one describes, and the column that links them."""
    for ours in watched.tables:
        for column in columns_of(table, "text", "integer"):
            keys = table.frame[column.name]
            if column.name in ours.frame.columns and keys.is_unique:
                theirs = ours.frame[column.name]
                if not theirs.is_unique and theirs.isin(keys).mean() > 0.5:
                    return ours, column.name
    return None


def _of_category(
    watched: Watched, table: InputTable, column: str, found: list[str], shared: _Key | None
) -> Trial:
    cells, name = table.frame[column], table.input.name
    seen = (
        f"The question names {named(found[:1])}, which is the {column} of "
        f"{int(cells.isin(found).sum()):,} of {len(cells):,} rows of {name}, and the program never "
        f"looks at {column}."
    )
    test = f"{column_text(table, column)}.isin({found!r})"
    if shared:
        table, key = shared
        test = f"{column_text(table, key)}.isin({name}.loc[{test}, {key!r}])"
    text = re.escape(" ".join(found[0].casefold().split()))
    is_excluded = says(
        watched.wording, rf"({EXCLUDES}|outside|apart from|non)([ -]\w+){{0,2}}[ -]{text}\w*"
    )
    # Written as a name, or singled out, it can hardly be the everyday word.
    is_a_name = found[0][0].isupper() and f" {found[0]}" in watched.script.subject.question
    trial = _trial(
        watched,
        table,
        "ignored_category",
        seen,
        "~" * is_excluded + test,
        strong=is_a_name or is_excluded,
    )
    return dataclasses.replace(trial, otherwise="Without those") if is_excluded else trial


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
                    strong=goes_beyond_period(rows, len(cells)),
                )
            return


def _trial(
    watched: Watched, table: InputTable, kind: str, seen: str, test: str, *, strong: bool
) -> Trial:
    name = table.input.name
    if kind == "ignored_category" and (rate := applied_rate(watched)):
        # The other rows most likely stay in the result, at no rate.
        return Trial(
            kind=kind,
            tried="applying the rate to those rows alone",
            seen=seen,
            otherwise="With the rate on those alone,",
            advice="If the rate is for those rows alone, apply it to them and keep the others.",
            codes=for_some_rows(watched.script, *rate, test),
            strong=strong,
            stands_untried=True,
        )
    return Trial(
        kind=kind,
        tried="keeping to the rows that the question names",
        seen=seen,
        otherwise="For those alone",
        codes=watched.script.after(f"{name} = {name}[{test}]"),
        strong=strong,
        matters=lambda other: not is_empty(other),
    )
