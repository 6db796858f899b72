"""Rows that the program picks out, or a result that it works out, and then forgets."""

import ast
from collections.abc import Iterator

from workings.confidence.audit.probe import Offer, Trial
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.words import says


def filters(watched: Watched) -> Iterator[Offer]:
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


def results(watched: Watched) -> Iterator[Offer]:
    """A question has two parts, and `answer` is set to one and then to the other."""
    script = watched.script
    if len(script.subject.cells) != 1 or not says(watched.wording, "and"):
        return
    (tree,) = script.trees.values()
    uses = [node for node in ast.walk(tree) if getattr(node, "id", "") == "answer"]
    settings = [
        each
        for each in tree.body
        if isinstance(each, ast.Assign)
        and each.targets[0] in uses
        and isinstance(each.value, ast.Call)
    ]
    is_read = any(isinstance(getattr(node, "ctx", None), ast.Load) for node in uses)
    if settings and settings[0] not in script.statements and len(uses) > 1 and not is_read:
        line = script.subject.line_of(settings[0].lineno)
        yield Trial(
            kind="lost_result",
            tried="",
            seen=f"The result on line {line} is overwritten, so it is not in the answer.",
            line=line,
            strong=True,
        )
