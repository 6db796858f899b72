"""A whole result that is forced by `//`, `int()` or `round()`, where none was asked for."""

from collections.abc import Iterator

from workings.checks.analysis.terms import Term, is_whole
from workings.checks.case import Case, Sign
from workings.checks.question import expected
from workings.checks.question.words import figure

_ROUNDING_IMPLIED = r"full|whole|complete\w*|left ?over|remainder|at most|maximum|afford|fit|evenly"


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    meant = expected.allows_rounding(question) or question.says(_ROUNDING_IMPLIED)
    meant = meant or question.asks("can|could|able|left|remain\\w*")
    meant = meant or any(term.op == "%" for term in flow.terms)  # the remainder is kept too
    for term in flow.reaching:
        if term.op not in ("//", "int", "floor", "round") or term.number is None:
            continue
        first, *rest = (operand.number or 0 for operand in term.operands)
        if term.op == "round" and rest:
            continue
        exact = first / rest[0] if term.op == "//" else first
        if abs(exact) > 1e15 or not term.certain or _rounds_up(term, case):
            continue
        if is_whole(exact) and term.number != round(exact):
            message = f"Line {term.line} cuts {exact!r} to {term.number:.0f}; it should be rounded."
            yield Sign("dropped_remainder.noise", message, term.line)
        elif not is_whole(exact) and not meant:
            message = (
                f"Line {term.line} turns {figure(exact)} into {figure(term.number)}, "
                "and the question doesn't ask for rounding."
            )
            yield Sign("dropped_remainder.unasked", message, term.line)


def _rounds_up(term: Term, case: Case) -> bool:
    """Whether it is one of the idioms `-(-a // b)`, `(a + b - 1) // b` and `a // b + 1`."""
    top = term.operands[0].bare
    if top.op == "negative" or (top.op == "-" and top.operands[1].number == 1):
        return True
    sums = (each for each in (case.flow.reaching if case.flow else ()) if each.op == "+")
    return any(s.operands[0].bare is term and s.operands[1].number == 1 for s in sums)
