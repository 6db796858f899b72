"""A blank in a calculation, which makes its whole row drop out of the total."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Checked, Offer, Trial
from workings.confidence.audit.python.script import called_name, receiver
from workings.confidence.audit.python.watched import Fact, Watched, column_text
from workings.confidence.audit.vocabulary import counted, entity_of, is_optional_amount

_HANDLES_BLANKS = {"fillna", "dropna", "isna", "notna", "isnull", "notnull", "isnan", "nan_to_num"}


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.settles_blanks:
        return
    script = watched.script
    for fact, node in watched.facts("blank_operand") if watched.adds_up else ():
        names = [column for _, column in fact["origins"]]
        is_optional = any(map(is_optional_amount, names))
        if is_optional or not script.words.isdisjoint({"sum", "fsum", "nansum"}):
            yield _of_operand(watched, fact, node, " or ".join(names), is_optional)
    for fact, node in watched.facts("blanks_uncounted") if watched.wording.counts_them_all else ():
        if entity_of(fact["column"]) not in watched.wording.counted:
            yield _of_count(watched, fact, node)
    compares = any(isinstance(node, ast.Lt | ast.LtE) for node in script.nodes)
    added = _added_row_by_row(watched)
    for table, column in watched.columns("integer", "decimal"):
        is_optional = is_optional_amount(column.name)
        is_summed = "sum" in script.words and column.name in added
        if not column.missing:
            yield Checked("blanks among the numbers" * watched.adds_up)
        elif _HANDLES_BLANKS.isdisjoint(script.words) and (
            is_summed or (is_optional and (watched.adds_up or compares or column.name in added))
        ):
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


def _of_count(watched: Watched, fact: Fact, call: ast.Call) -> Trial:
    script = watched.script
    return Trial(
        kind="blanks_in_arithmetic",
        tried=f"counting the rows with no {fact['column']}",
        seen=f"{fact['blanks']:,} of {counted(fact['rows'], 'row')} have no {fact['column']}, and "
        "count() leaves them out.",
        otherwise="With them",
        advice="To count every row, count the rows and not one column's values.",
        line=script.line(call),
        codes=script.replacing((call, f"len({script.text(receiver(call))})")),
        strong=True,
    )


def _added_row_by_row(watched: Watched) -> set[str]:
    """The columns that are added to or taken from another, in a lambda or a query as well."""
    script, columns = watched.script, {c.name for _, c in watched.columns("integer", "decimal")}
    sums = [script.text(node) for node in script.nodes if _is_a_sum(node)]
    for call in script.calls("query", "eval"):
        sums += re.findall(r"[\w`]+ *[-+] *[\w`]+", " ".join(map(script.text, call.args)))
    named_in = ({each for each in columns if re.search(rf"\b{re.escape(each)}\b", s)} for s in sums)
    return {column for found in named_in if len(found) > 1 for column in found}


def _is_a_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _of_operand(watched: Watched, fact: Fact, node: Any, name: str, is_optional: bool) -> Trial:
    script, place = watched.script, fact["operand"]
    if isinstance(node, ast.BinOp):
        operand, is_sum = (node.left, node.right)[place], _is_a_sum(node)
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
