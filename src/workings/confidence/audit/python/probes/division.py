"""A division that drops its remainder, where the question asks for no whole number."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.script import Script, called_name
from workings.confidence.audit.python.watched import Watched

_BETWEEN_UNITS = (60, 1000, 3600)


def probe(watched: Watched) -> Iterator[Offer]:
    script, wording = watched.script, watched.wording
    if wording.wants_whole_number:
        return
    for node in script.nodes:
        match node:
            case ast.BinOp(left, ast.FloorDiv(), right) if _is_a_figure(watched, node):
                how, exact = "//", f"{script.operand(left)} / {script.operand(right)}"
            case ast.Call(ast.Name("int"), [ast.BinOp(op=ast.Div()) as division]):
                if not (wording.wants_ratio and _is_result(script, node)):
                    continue
                how, exact = "int()", script.text(division)
            case _:
                continue
        yield Trial(
            kind="whole_number_division",
            tried="dividing exactly",
            seen=f"The program drops the remainder of a division, with {how}.",
            otherwise="With the remainder",
            line=script.line(node),
            codes=script.replacing((node, exact)),
            strong=wording.wants_ratio,
        )


def _is_a_figure(watched: Watched, node: ast.BinOp) -> bool:
    """Dividing by a fixed number is also how ages are put in bands, and a median is found."""
    script = watched.script
    subscripts = (each for each in script.nodes if isinstance(each, ast.Subscript))
    if any(node in ast.walk(each.slice) for each in subscripts):
        return False
    if not isinstance(node.right, ast.Constant):
        return True
    if any(isinstance(each, ast.Mod) for each in script.nodes):
        return False
    is_added_up = getattr(script.parent(node), "attr", "") in ("sum", "mean")
    wants_exact = watched.wording.wants_ratio or node.right.value in _BETWEEN_UNITS
    return is_added_up or (wants_exact and _is_result(script, node))


def _is_result(script: Script, node: ast.AST) -> bool:
    parent = script.parent(node)
    if isinstance(parent, ast.Call) and called_name(parent) in ("int", "float", "print"):
        return _is_result(script, parent)
    return isinstance(parent, ast.Return) or parent is script.statements[-1]
