"""Another figure than the question asks for: a sum for an average, and the like."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import called_name
from workings.confidence.audit.python.watched import Watched, columns_of
from workings.confidence.audit.words import HOLDS_A_STATISTIC, found_in

_FIGURES = {"mean": r"average|mean(?! to)|avg", "median": "median", "sum": "total|sum|combined"}
_ALSO_AVERAGES = {"agg", "aggregate", "apply", "describe", "div", "average", "pivot_table"}


def other_aggregate(watched: Watched) -> Iterator[Offer]:
    script = watched.script
    calls = [c for c in script.calls(*_FIGURES) if isinstance(c.func, ast.Attribute)]
    divides = any(isinstance(node, ast.Div | ast.FloorDiv) for node in script.nodes)
    if len(calls) != 1 or divides or not _ALSO_AVERAGES.isdisjoint(script.names):
        return
    (call,), made = calls, called_name(calls[0])
    columns = " ".join(column.name.lower() for _, column in watched.columns("integer", "decimal"))
    said = {name: found_in(watched.wording, words) for name, words in _FIGURES.items()}
    if said["mean"] or said["median"]:  # "the average total" is an average
        said["sum"] = ""
    asked = [name for name in said if said[name]]
    if len(asked) == 1 and asked != [made] and columns and not HOLDS_A_STATISTIC.search(columns):
        yield Trial(
            kind="wrong_aggregate",
            tried="the figure that the question names",
            seen=f'The question says "{said[asked[0]]}", and the program takes a {made}.',
            otherwise=f"With the {asked[0]}",
            line=script.line(call),
            codes=script.renaming(call, asked[0]),
            strong=asked != ["sum"],
        )


def count_for_sum(watched: Watched) -> Iterator[Offer]:
    """ "How many nights...?" answered with a number of rows, where a column holds the nights."""
    script = watched.script
    said = found_in(watched.wording, r"(?<=^how many )(\w+s|children|people)")
    if not said or watched.adds_up or watched.counted_columns:
        return
    match script.result:
        case (
            ast.Call(ast.Name("len"), [rows])
            | ast.Subscript(ast.Attribute(rows, "shape"), ast.Constant(0))
        ) as count:
            for table in watched.tables:
                for column in columns_of(table, "integer"):
                    # A column called `room` says which one, and `rooms` how many.
                    if column.name.casefold() == said:
                        yield Trial(
                            kind="wrong_aggregate",
                            tried=f"adding up {column.name}",
                            seen=f"The program counts rows, but each row has its own number of "
                            f"{column.name}.",
                            otherwise="Adding those up,",
                            line=script.line(count),
                            codes=script.replacing(
                                (count, f"{script.operand(rows)}[{column.name!r}].sum()")
                            ),
                            strong=True,
                        )
