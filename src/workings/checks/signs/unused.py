"""A value that is computed, and never reaches the result."""

from collections.abc import Iterator

from workings.checks.case import Case, Sign
from workings.checks.terms import ARITHMETIC, sources


def find(case: Case) -> Iterator[Sign]:
    flow = case.flow
    if flow is None:
        return
    for term in flow.terms:
        if term.op == "name" and term not in flow.used and term.bare.op in ARITHMETIC:
            if term.bare not in flow.used and flow.result.bare not in sources([term]):
                message = f"`{term.text}` is computed on line {term.line} but never used."
                yield Sign("unused_value.computed", message, term.line)
