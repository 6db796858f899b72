"""A value that is computed, and never reaches the result."""

from collections.abc import Iterator

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import ARITHMETIC, ROUNDINGS, Term, sources
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.relevance import is_set_aside, is_simple, picks_a_part

# Any other call may have been made for its effect, or only to have a look.
_COMPUTING = ARITHMETIC | ROUNDINGS | {"Eq", "solve", "sum", "min", "max", "mean", "sqrt", "subs"}
_MOST = 10


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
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
    used_numbers = {term.number for term in flow.reaching if term.op in _COMPUTING} - {None}
    for term in dead[:_MOST]:
        later = (t for t in flow.terms if t.op == "name" and t.line > term.line)
        again = next((t for t in later if t.text == term.text), None)
        if not again and (term.number in used_numbers or _is_side_result(term, flow, question)):
            continue
        fate = f"overwritten on line {again.line} before it is used" if again else "never used"
        message = f"`{term.text}` is computed on line {term.line} but {fate}."
        variety = "retold" if _retells(flow, question) and not again else "dead"
        yield Sign(f"unused_value.{variety}", message, term.line)


def _retells(flow: Flow, question: Question) -> bool:
    """Whether the program may just work out all of a simple story, and then pick what is asked."""
    steps = sum(term.op in ARITHMETIC for term in flow.reaching)
    return is_simple(question) and (steps <= 2 or picks_a_part(question))


def _is_side_result(term: Term, flow: Flow, question: Question) -> bool:
    """Whether it is about something that a short question mentions, but doesn't ask for."""
    numbers = set(flow.numbers)
    used = [each for each in question.quantities if each.number in numbers]
    lost = {each.number for each in sources([term]) - flow.used if each.op == "number"}
    spare = [each for each in question.quantities if each.number in lost]
    if not spare or len(used) >= 3:
        return False
    return all(not each.is_factor and is_set_aside(each, used, question) for each in spare)
