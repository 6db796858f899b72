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
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q[1-4]|quarter"
_KEEPS_YEARS_APART = {"year", "to_period", "resample", "Grouper", "now", "today"}


def probe(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    is_forgotten = _forgets_the_year(watched)
    if wording.spans_years or (_names_a_year(script) and not is_forgotten):
        return
    for table in watched.tables:
        if found := _years(watched, table, is_forgotten):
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


def _years(watched: Watched, table: InputTable, is_forgotten: bool) -> tuple[Any, str] | None:
    """The years of the rows in play, and how to write that, if the program goes by months."""
    script = watched.script
    by_month = _PART_OF_A_YEAR & script.names or any(re.search("%[mbB]", t) for t in script.texts)
    for column in watched.named_in(table, "date") if by_month or is_forgotten else ():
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


def _forgets_the_year(watched: Watched) -> bool:
    """Whether the question is about a month or quarter of a year that the program never names."""
    asked = re.findall(rf"\b(?:{_MONTHS})\w*,? (?:of )?(\d{{4}})\b", watched.wording.text)
    is_open_range = re.search(r"\b(since|from|after|before|until|up to)\b", watched.wording.text)
    if len(asked) != 1 or is_open_range or watched.report.get("doubt", True):
        return False
    is_written = any(asked[0] in each for each in _constants(watched.script))
    return bool(watched.steps("filter", "loop", "pick")) and not is_written


def _names_a_year(script: Script) -> bool:
    has_a_year = any(re.search(r"\b(19|20)\d\d|%[Yy]", each) for each in _constants(script))
    return has_a_year or not _KEEPS_YEARS_APART.isdisjoint(script.words)


def _constants(script: Script) -> list[str]:
    constants = (node for node in script.nodes if isinstance(node, ast.Constant))
    return [str(node.value)[:200] for node in constants if not _is_a_caption(script, node)]
