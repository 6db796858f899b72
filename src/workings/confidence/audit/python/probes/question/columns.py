"""Another column than the question names, or a row's number in place of its name."""

import ast
from collections.abc import Iterator

import numpy as np

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import called_name
from workings.confidence.audit.python.watched import Watched, columns_of
from workings.confidence.audit.vocabulary import entity_of, is_identifier, names_for
from workings.confidence.audit.words import (
    GENERAL_WORDS,
    chosen_noun,
    names_column,
    says,
    terms_of,
)

_GIVES_LABELS = {"groupby", "value_counts", "set_index", "pivot", "pivot_table", "crosstab"}
_GIVES_LABELS |= {"resample", "Series", "DataFrame", "index", "T", "transpose"}


def other_column(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    asked = set(terms_of(wording.text))
    used = [column.name for _, column in watched.columns()]
    tables = [table.input.name for table in watched.tables]
    explained = GENERAL_WORDS.union(*map(terms_of, [*used, *tables]))
    for table in watched.tables:
        numbers = columns_of(table, "integer", "decimal")
        names = [column.name for column in numbers if not is_identifier(column.name)]
        unasked = [name for name in names if name in used and asked.isdisjoint(terms_of(name))]
        unused = [
            name
            for name in names
            if names_column(wording, name) and not explained.issuperset(terms_of(name))
        ]
        if len(unasked) != 1 or len(unused) != 1:
            continue
        (taken,), (meant,) = unasked, unused
        edits = [
            (node, repr(meant) if isinstance(node, ast.Constant) else _of(watched, node, meant))
            for node in script.nodes
            if isinstance(node, ast.Constant | ast.Attribute)
            and (node.attr if isinstance(node, ast.Attribute) else node.value) == taken
        ]
        if edits:
            yield Trial(
                kind="wrong_column",
                tried="the column that the question names",
                seen=f"The question names {meant}, and the program takes {taken} instead.",
                otherwise=f"With {meant}",
                line=script.first_mention(taken),
                codes=script.replacing(*edits),
                # One everyday word may be in the question by chance.
                strong=len(terms_of(meant)) > 1,
            )


def _of(watched: Watched, attribute: ast.Attribute, column: str) -> str:
    return f"{watched.script.operand(attribute.value)}[{column!r}]"


def row_numbers(watched: Watched) -> Iterator[Offer]:
    """`idxmax()` gives the number of a row, unless the rows have labels."""
    script, wording = watched.script, watched.wording
    is_number = isinstance(script.subject.value, int | np.integer)
    if not is_number or len(watched.tables) != 1 or not _GIVES_LABELS.isdisjoint(script.names):
        return
    (table,), noun = watched.tables, chosen_noun(wording)
    wants_a_name = noun or says(wording, "^(who|when)")
    is_numbered = table.frame.index.name is None
    if not wants_a_name or not is_numbered or says(wording, "rows?|index|position|lines?"):
        return
    call = script.result
    if (
        isinstance(call, ast.Call)
        and called_name(call) in ("idxmax", "idxmin")
        and not call.keywords
    ):
        labels = [
            c.name for c in columns_of(table) if noun and entity_of(c.name) in names_for(noun)
        ]
        looked_up = [f"{table.input.name}.loc[{script.text(call)}, {each!r}]" for each in labels]
        yield Trial(
            kind="row_number",
            tried="looking that row up",
            seen=f"The value is only the number of a row of {table.input.name}.",
            otherwise="Looked up,",
            line=script.line(call),
            codes=script.replacing((call, looked_up[0])) if labels else None,
            strong=True,
        )
