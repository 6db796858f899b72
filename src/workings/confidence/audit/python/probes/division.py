"""A division that drops its remainder, where the question asks for no whole number."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.watched import Watched


def probe(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    if wording.wants_whole_number:
        return
    positions = {
        each
        for node in script.nodes
        if isinstance(node, ast.Subscript)
        for each in ast.walk(node.slice)
    }
    for node in script.nodes:
        if (
            not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv))
            or node in positions
        ):
            continue
        # Dividing by a fixed number is how ages are put in bands and months in quarters.
        is_fixed = isinstance(node.right, ast.Constant)
        is_result = any(getattr(each, "value", None) is node for each in script.statements[-1:])
        if not is_fixed or (wording.wants_ratio and is_result):
            exact = f"{script.operand(node.left)} / {script.operand(node.right)}"
            yield Trial(
                kind="whole_number_division",
                tried="dividing exactly",
                seen="The program divides with //, which drops the remainder.",
                otherwise="With the remainder",
                line=script.line(node),
                codes=script.replacing((node, exact)),
                strong=wording.wants_ratio,
            )
