"""A month or a quarter that is taken from several years at once."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.comparison import is_empty
from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import Script
from workings.confidence.audit.python.watched import Watched, column_text, columns_of
from workings.confidence.audit.vocabulary import words_of
from workings.inputs import InputTable

_PART_OF_A_YEAR = {"month", "month_name", "quarter", "week"}
_KEEPS_YEARS_APART = {"year", "to_period", "resample", "Grouper", "now", "today"}


def probe(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    if _names_a_year(script) or wording.spans_years:
        return
    for table in watched.tables:
        if found := _years(watched, table):
            years, test = found
            counts = years.value_counts().sort_index()
            asked = [year for year in wording.years if year in counts.index]
            if len(counts) < 2 or len(set(wording.years)) > 1:
                yield Checked("a month of several years")
                continue
            year, name = int((asked or counts.index)[-1]), table.input.name
            among = ", ".join(f"{n:,} in {int(y)}" for y, n in counts.tail(4).items())
            yield Trial(
                kind="month_across_years",
                tried="keeping to one year",
                seen=f"The program ignores the year, and takes rows of {len(counts)} years "
                f"together ({'…, ' * (len(counts) > 4)}{among}).",
                otherwise=f"For {year} alone",
                line=script.first_mention(*_PART_OF_A_YEAR),
                codes=script.after(f"{name} = {name}[{test} == {year}]"),
                strong=bool(asked),
                matters=lambda other: not is_empty(other),
            )


def _years(watched: Watched, table: InputTable) -> tuple[Any, str] | None:
    """The years of the rows in play, and how to write that, if the program goes by months."""
    script = watched.script
    by_month = _PART_OF_A_YEAR & script.names or any(re.search("%[mbB]", t) for t in script.texts)
    for column in watched.named_in(table, "date") if by_month else ():
        dates = watched.rows_in_play(table, column.name)[column.name]
        if dates.dtype.kind == "M" and "birth" not in column.name.lower():
            return dates.dt.year, f"{column_text(table, column.name)}.dt.year"
    names_a_month = any(_PART_OF_A_YEAR & set(words_of(c.name)) for c in watched.named_in(table))
    for column in columns_of(table, "integer") if names_a_month else ():
        if "year" in words_of(column.name) and column.name not in script.words:
            years = watched.rows_in_play(table, column.name)[column.name]
            return years, column_text(table, column.name)
    return None


def _is_a_caption(script: Script, node: ast.Constant) -> bool:
    """A year that is only printed, as in "March 2024: ", selects nothing."""
    match script.parent(node):
        case ast.Call(ast.Name("print")):
            return True
        case ast.Dict(keys):
            return node in keys
    return bool(re.search(r"[A-Za-z]{3}.*(:|\b(is|was|were)) *[$€£]?$", str(node.value)[:200]))


def _names_a_year(script: Script) -> bool:
    constants = (
        node.value
        for node in script.nodes
        if isinstance(node, ast.Constant) and not _is_a_caption(script, node)
    )
    has_a_year = any(re.search(r"\b(19|20)\d\d|%[Yy]", str(each)[:200]) for each in constants)
    return has_a_year or not _KEEPS_YEARS_APART.isdisjoint(script.words)
