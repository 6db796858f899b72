"""A value that is computed, and never reaches the result."""

from collections.abc import Iterator

from workings.checks.case import Case, Sign
from workings.checks.flow import Flow
from workings.checks.question import Question
from workings.checks.relevance import is_set_aside
from workings.checks.terms import ARITHMETIC, ROUNDINGS, Term, sources

# Any other call may have been made for its effect, or only to have a look.
_COMPUTING = ARITHMETIC | ROUNDINGS | {"Eq", "solve", "sum", "min", "max", "mean", "sqrt", "subs"}
_MOST = 10


def find(case: Case) -> Iterator[Sign]:
    flow = case.flow
    if flow is None:
        return
    # Only the end of a dead chain is reported, and a line that is read at any call is alive.
    read = {source for term in flow.terms for source in (*term.operands, *term.influences)}
    alive = {(term.text, term.line) for term in read | flow.used if term.op == "name"}
    dead = [
        term
        for term in flow.terms
        if term.op == "name"
        and (term.text, term.line) not in alive
        and term.bare.op in _COMPUTING
        and term.bare not in flow.used
        and not term.text.startswith("_")
    ]
    for term in dead[:_MOST]:
        said = f"`{term.text}` is computed on line {term.line} but"
        later = (t for t in flow.terms if t.op == "name" and t.line > term.line)
        again = next((t for t in later if t.text == term.text), None)
        ending = f"overwritten on line {again.line} before it is used" if again else "never used"
        variety = _variety(term, flow, case.question)
        yield Sign(f"unused_value.{variety}", f"{said} {ending}.", term.line)


def _variety(term: Term, flow: Flow, question: Question) -> str:
    """A side result is about something that the question mentions, but doesn't ask for."""
    if question.is_formal:
        return "side_result"  # mathematics is full of false starts
    lost = [t.number for t in sources([term]) - flow.used if t.op == "number"]
    lost_quantities = [each for each in question.quantities[:30] if each.number in lost]
    numbers = set(flow.numbers)
    used = [each for each in question.quantities[:30] if each.number in numbers]
    is_aside = lost_quantities and all(
        not each.is_factor and is_set_aside(each, used, question) for each in lost_quantities
    )
    return "side_result" if is_aside and len(used) < 3 else "dead"
