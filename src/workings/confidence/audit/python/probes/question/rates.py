"""A rate that the question applies to some rows only, such as a tax on the taxable ones."""

import ast
import math
import re
from collections.abc import Iterator

from workings.confidence.audit.probe import Codes, Offer, Trial
from workings.confidence.audit.python.script import Script
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.vocabulary import counted
from workings.confidence.audit.words import found_in

_PERCENTAGE = re.compile(r"(\d+(?:\.\d+)?) ?(?:%|percent\b)")


def applied_rate(watched: Watched) -> tuple[ast.Constant, int] | None:
    """Where the script has the question's percentage, and what would stand there with none."""
    said = _PERCENTAGE.findall(watched.wording.text)
    if len(said) != 1:
        return None
    rate = float(said[0]) / 100
    found = (
        (node, neutral)
        for node in watched.script.nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, float)
        for number, neutral in ((rate, 0), (1 + rate, 1), (1 - rate, 1))
        if math.isclose(node.value, number) and _is_factor(watched, node)
    )
    return next(found, None)


def _is_factor(watched: Watched, number: ast.Constant) -> bool:
    """Unlike a bound, as in `share > 0.07`."""
    return isinstance(watched.script.parent(number), ast.BinOp | ast.Assign)


def for_some_rows(script: Script, number: ast.Constant, neutral: int, test: str) -> Codes | None:
    """The script with its rate applied only where `test` holds, if it applies it to a column."""
    product = script.parent(number)
    if isinstance(product, ast.BinOp) and not isinstance(product.op, ast.Mult):
        product = script.parent(product)
    if not isinstance(product, ast.BinOp) or not isinstance(product.op, ast.Mult):
        return None
    factors = map(script.definition, (product.left, product.right))
    if not any(isinstance(each, ast.Subscript | ast.Attribute) for each in factors):
        return None
    return script.replacing((number, f"np.where({test}, {script.text(number)}, {neutral})"))


def others_left_out(watched: Watched) -> Iterator[Offer]:
    """The total of everything is asked for, and only the rows that get the rate are in it."""
    rate = applied_rate(watched)
    if not (rate and watched.adds_up and len(watched.tables) == 1):
        return
    (table,) = watched.tables
    amounts = (column.name for column in watched.named_in(table, "integer", "decimal"))
    names = "|".join(re.escape(each.casefold()) for each in (table.input.name, *amounts))
    said = found_in(watched.wording, rf"all( the)? ({names})s?|(grand|overall) total")
    rows = watched.rows_behind(table)
    if said and rows is not None and 0 < len(rows) < len(table.frame):
        yield Trial(
            kind="rows_left_out",
            tried="",
            seen=f'The question says "{said}", and the value comes from only '
            f"{counted(len(rows), 'row')} of {len(table.frame):,}.",
            line=watched.script.line(rate[0]),
            strong=said.startswith("all"),
        )
