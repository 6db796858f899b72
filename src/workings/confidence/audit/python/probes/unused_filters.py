"""Rows that the program picks out, and then forgets."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.watched import Watched


def probe(watched: Watched) -> Iterator[Offer]:
    script = watched.script
    if len(script.subject.cells) != 1:
        return  # a cell may keep rows for a later one that never came
    (tree,) = script.trees.values()
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    needed = {ast.dump(node) for node in script.nodes if isinstance(node, ast.Compare)}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Subscript() as rows):
                tests = {ast.dump(n) for n in ast.walk(rows) if isinstance(n, ast.Compare)}
                if tests - needed and name not in read and statement not in script.statements:
                    yield Trial(
                        kind="unused_filter",
                        tried="",
                        seen=f"The program picks out the rows `{name}`, and never uses them.",
                        line=script.subject.line_of(statement.lineno),
                        strong=True,
                        cause="ignored_category",
                    )
