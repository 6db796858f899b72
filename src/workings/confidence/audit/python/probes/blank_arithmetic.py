"""A blank in a calculation, which makes its whole row drop out of the total."""

import ast
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import called_name, receiver
from workings.confidence.audit.python.watched import Fact, Watched, column_text
from workings.confidence.audit.vocabulary import (
    counted,
    is_optional_amount,
)

_HANDLES_BLANKS = {"fillna", "dropna", "isna", "notna", "isnull", "notnull", "isnan", "nan_to_num"}


def probe(watched: Watched) -> Iterator[Offer]:
    if not watched.adds_up or watched.wording.settles_blanks:
        return
    script = watched.script
    for fact, node in watched.facts("blank_operand"):
        names = [column for _, column in fact["origins"]]
        is_optional = any(map(is_optional_amount, names))
        if is_optional or not script.words.isdisjoint({"sum", "fsum", "nansum"}):
            yield _of_operand(watched, fact, node, " or ".join(names), is_optional)
    for table, column in watched.columns("integer", "decimal"):
        if not column.missing:
            yield Checked("blanks among the numbers")
        elif is_optional_amount(column.name) and _HANDLES_BLANKS.isdisjoint(script.words):
            text = column_text(table, column.name)
            yield Trial(
                kind="blanks_in_arithmetic",
                tried=f"taking a blank {column.name} as 0",
                seen=f"{column.missing:,} of {counted(len(table.frame), 'row')} of "
                f"{table.input.name} have no {column.name}, and are left out of the calculation.",
                otherwise="Taking a blank as 0,",
                line=script.first_mention(column.name),
                codes=script.after(f"{text} = {text}.fillna(0)"),
            )


def _of_operand(watched: Watched, fact: Fact, node: Any, name: str, is_optional: bool) -> Trial:
    script, place = watched.script, fact["operand"]
    if isinstance(node, ast.BinOp):
        operand, is_sum = (node.left, node.right)[place], isinstance(node.op, ast.Add | ast.Sub)
    else:
        operand = receiver(node) if place == "self" else node.args[0]
        is_sum = called_name(node) in ("add", "sub", "subtract")
    seen = (
        f"{fact['blanks']:,} of {counted(fact['rows'], 'row')} have no {name or 'number'}, which "
        "makes their whole result blank, and so leaves them out."
    )
    if is_optional or is_sum:
        origins = [f"{table}[{column!r}]" for table, column in fact["origins"]]
        text = script.operand(operand)
        codes = script.replacing((operand, f"{text}.fillna(0)"))
        if not isinstance(operand, ast.Subscript | ast.Attribute):  # as in `1 - discount`
            codes = script.after("\n".join(f"{each} = {each}.fillna(0)" for each in origins))
        otherwise = "Taking a blank as 0,"
    else:  # a price or a rate of 0 would hide the loss, which is what has happened
        text = script.operand(operand)
        codes = script.replacing((operand, f"{text}.fillna({text}.mean())"))
        otherwise = f"Taking the average {name} for those,"
    return Trial(
        kind="blanks_in_arithmetic",
        tried=f"filling in a blank {name}",
        seen=seen,
        otherwise=otherwise,
        line=script.line(node),
        codes=codes,
        strong=is_optional or is_sum,
    )
