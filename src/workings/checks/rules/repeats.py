"""A change that the question makes once, and the program makes twice over."""

import re
from collections.abc import Iterator

from workings.checks.case import Case, Sign

_REPEATED = (
    r"previous\w*|before|preceding|prior|compound\w*|every|subsequent\w*|successive\w*|again|another"
    r"|(each|per) (\w+ )?(day|week|month|year|hour|time)|annual\w*|doubles|consecutive"
)


def find(case: Case) -> Iterator[Sign]:
    """`b = a * 2; c = b * 2`, where the question has one "twice"."""
    question, flow = case.question, case.flow
    if flow is None or question.says(_REPEATED):
        return
    for term in flow.reaching:
        if term.op not in ("+", "-", "*", "/") or term.operands[0].op != "name":
            continue
        earlier, amount = term.operands[0].bare, term.operands[1]
        if earlier.op != term.op or amount.op != "number" or not amount.number:
            continue
        stated = [each for each in question.quantities if each.is_spelled(amount.number)]
        if term.op in ("*", "/"):
            stated = [q for q in stated if q.is_factor and (q.number < 1) == (term.op == "/")]
        else:
            stated = [q for q in stated if re.search(r"\b(more|less|fewer)\b", q.after)]
        if earlier.operands[1].number == amount.number and len(stated) == 1:
            message = (
                f"Lines {earlier.line} and {term.line} both apply “{stated[0].phrase}”, "
                "one on top of the other."
            )
            yield Sign("contradicts_wording.twice", message, term.line)
