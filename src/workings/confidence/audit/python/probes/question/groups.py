"""Rows that are ranked, tested or averaged one by one, where the question is about totals."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import Script, called_name, receiver
from workings.confidence.audit.python.watched import Watched, columns_of
from workings.confidence.audit.vocabulary import (
    entity_of,
    is_balance,
    is_identifier,
    is_per_item,
    names_for,
)
from workings.confidence.audit.words import (
    HOLDS_A_STATISTIC,
    averaged_noun,
    chosen_noun,
    counted_noun,
    ranks_by_total,
    says,
)
from workings.core.values import is_frame, is_series
from workings.inputs import InputTable

_GROUPING = {"groupby", "value_counts", "pivot", "pivot_table", "crosstab", "resample", "sum"}
_GROUPING |= {"Counter", "defaultdict", "drop_duplicates", "merge", "join"}
_Edit = tuple[ast.expr, str]


def probe(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    has_loop = any(isinstance(node, ast.For | ast.comprehension) for node in script.nodes)
    if has_loop or not _GROUPING.isdisjoint(script.names) or says(wording, "single|in one|rows?"):
        return
    chosen, averaged = chosen_noun(wording), averaged_noun(wording)
    tested = counted_noun(wording) if says(wording, "in (all|total)|altogether|a total") else ""
    for table, measure in watched.columns("integer", "decimal"):
        name = measure.name
        if is_balance(name) or is_per_item(name) or HOLDS_A_STATISTIC.search(name.lower()):
            continue
        ranked = chosen if ranks_by_total(wording, name) else ""
        for edits, noun in ((_ranked, ranked), (_tested, tested), (_averaged, averaged)):
            for key, groups in _keys(table, noun) if noun else ():
                for edit in edits(script, key, name) if key != name else ():
                    yield Trial(
                        kind="row_for_group",
                        tried=f"adding up the rows of each {key}",
                        seen=f"{table.input.name} has {len(table.frame):,} rows for {groups:,} "
                        f"values of {key}, and the program takes {name} row by row.",
                        otherwise=f"With the total of each {key},",
                        line=script.line(edit[0]),
                        codes=script.replacing(edit),
                        strong=edits is not _averaged or is_identifier(key),
                    )


def _keys(table: InputTable, noun: str) -> Iterator[tuple[str, int]]:
    """The columns that give several rows to one such thing, with how many things there are."""
    for column in columns_of(table, "text", "integer"):
        if entity_of(column.name) in names_for(noun):
            groups = int(table.frame[column.name].nunique())
            # A few names may repeat by chance, but an id repeats only for the same thing.
            if 1 < groups < len(table.frame) * (1 if is_identifier(column.name) else 0.5):
                yield column.name, groups


def _ranked(script: Script, key: str, measure: str) -> Iterator[_Edit]:
    value = script.subject.value
    is_a_row = is_frame(value) or is_series(value) or isinstance(value, dict)
    for call in () if is_a_row else script.calls("idxmax", "idxmin", "argmax", "argmin"):
        yield from _as_totals(script, getattr(call.func, "value", call), key, measure)
    for call in script.calls("nlargest", "nsmallest", "sort_values"):
        by = (getattr(each, "value", None) for each in ast.walk(call) if each is not call.func)
        if measure in by and (call.args or call.keywords) and isinstance(call.func, ast.Attribute):
            rows = script.operand(receiver(call))
            yield receiver(call), f"{rows}.groupby({key!r}, as_index=False)[{measure!r}].sum()"


def _tested(script: Script, key: str, measure: str) -> Iterator[_Edit]:
    for test in script.nodes:
        match test:
            case ast.Compare(left, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE()], [ast.Constant()]):
                yield from _as_totals(script, left, key, measure)


def _averaged(script: Script, key: str, measure: str) -> Iterator[_Edit]:
    for call in script.calls("mean", "median"):
        if rows := _rows_of(getattr(call.func, "value", call), measure):
            totals = f"{script.operand(rows)}.groupby({key!r})[{measure!r}].sum()"
            yield call, f"{totals}.{called_name(call)}()"


def _as_totals(script: Script, node: ast.expr, key: str, measure: str) -> Iterator[_Edit]:
    if rows := _rows_of(node, measure):
        yield node, f"{script.operand(rows)}.groupby({key!r})[{measure!r}].transform('sum')"


def _rows_of(node: ast.expr, column: str) -> ast.expr | None:
    """`rows`, in `rows["column"]` or `rows.column`."""
    match node:
        case ast.Subscript(rows, ast.Constant(name)) | ast.Attribute(rows, name) if name == column:
            return rows
    return None
