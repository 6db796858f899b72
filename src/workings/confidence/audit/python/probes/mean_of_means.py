"""An average of the groups' averages, in which a small group weighs as much as a large one."""

import ast
from collections.abc import Iterator
from typing import Any

from workings.confidence.audit.probe import Codes, Offer, Trial
from workings.confidence.audit.python.script import Script, receiver
from workings.confidence.audit.python.slicing import root_name
from workings.confidence.audit.python.watched import Watched
from workings.confidence.audit.vocabulary import counted


def probe(watched: Watched) -> Iterator[Offer]:
    if watched.wording.wants_mean_of_means:
        return
    yield from _of_ratios(watched)
    # An average that only picks groups, such as those above it, is not among the value's steps.
    for fact, node in watched.facts("mean_of_means") if watched.steps("reduce") else ():
        step = next(
            (each for each in watched.steps("group") if each.get("grouped_at") == fact["group"]),
            None,
        )
        if step is None or fact["groups"] not in (None, step["rows_out"]):
            continue  # it chose some of the groups, so it is about groups and not rows
        yield Trial(
            kind="mean_of_means",
            tried="one average over all the rows",
            seen=f"This is an average of {step['rows_out']:,} groups' averages, so a small group "
            "weighs as much as a large one.",
            otherwise=f"Over all {counted(step['rows_in'], 'row')} at once",
            line=watched.script.line(node),
            codes=_at_once(watched.script, watched.node(fact["group"]), node),
        )


def _of_ratios(watched: Watched) -> Iterator[Trial]:
    """The average of each row's ratio, where the question asks for the ratio of the whole."""
    script = watched.script
    for call in script.calls("mean") if watched.wording.wants_the_whole else ():
        match script.definition(receiver(call)) if isinstance(call.func, ast.Attribute) else None:
            case ast.BinOp(
                ast.Subscript() | ast.Attribute() as top,
                ast.Div(),
                ast.Subscript() | ast.Attribute() as bottom,
            ):
                whole = f"({script.operand(top)}.sum() / {script.operand(bottom)}.sum())"
                yield Trial(
                    kind="mean_of_means",
                    tried="dividing the totals",
                    seen="This is an average of each row's own ratio, so a small row weighs "
                    "as much as a large one.",
                    otherwise="Dividing the totals,",
                    line=script.line(call),
                    codes=script.replacing((call, whole)),
                )


def _at_once(script: Script, grouping: Any, average: Any) -> Codes:
    """Average the rows' own column, if the program does no more than that. Else make one group."""
    rows = receiver(grouping)
    stored = [
        n.id for n in script.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    ]
    is_plain = not any(isinstance(n, ast.BinOp) and n is not average for n in script.nodes)
    match script.parent(grouping):
        case ast.Subscript(slice=ast.Constant(str(column))):
            if is_plain and set(root_name(rows)).isdisjoint(stored):
                return script.replacing((average, f"{script.operand(rows)}[{column!r}].mean()"))
    return script.replacing((grouping, f"{script.operand(rows)}.groupby(lambda row: 'all')"))
