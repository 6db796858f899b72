"""A result that answers some other question than the one that is asked."""

import re
from collections.abc import Iterator

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import ARITHMETIC
from workings.checks.case import Case, Sign
from workings.checks.question.parser import Question
from workings.checks.question.words import stems

_COMPARES = r"how (many|much) (\w+ )?(more|fewer|less|\w+er)\b.*\bthan"
_SHARES_OUT = (
    r"(split|divid|shar)\w* (\w+ ){0,4}(evenly|equally)|(evenly|equally) (split|divid|shar)\w*"
)
_ASKS_FOR_THE_WHOLE = r"total|in all|altogether|original\w*|start\w*"


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    for variety, message in [*_missing_step(flow, question), *_misnamed(flow, question)]:
        yield Sign(f"wrong_target.{variety}", message, case.result_line)


def _missing_step(flow: Flow, question: Question) -> Iterator[tuple[str, str]]:
    """The wording calls for an operation that the arithmetic doesn't have."""
    ops = {term.op for term in flow.reaching}
    if flow.result.number is None or not ops & ARITHMETIC:
        return
    subtracts, divides = ops & {"-", "negative", "%"}, ops & {"/", "//", "%"}
    # A stated gap may need only scaling, and a share such as 0.75 has its subtraction built in.
    gives_gap = any(re.search(r"\b(more|less|fewer|off)\b", q.after) for q in question.quantities)
    forms = {each.form for each in question.quantities}
    if question.asks(_COMPARES) and not subtracts and not gives_gap:
        yield "no_difference", "The question asks for a difference, but nothing is subtracted."
    finds_rest = subtracts or any(term.op == "%" for term in flow.terms)
    speaks_of_rest = question.says("left over|the rest|remaining(?! \\d)|(is|are|have|has) left")
    if speaks_of_rest and not finds_rest and not forms & {"percent", "fraction"}:
        yield "no_remainder", "The question speaks of what is left, but nothing is subtracted."
    is_shared = question.says(_SHARES_OUT) and not question.asks(_ASKS_FOR_THE_WHOLE)
    if is_shared and not divides and 0.5 not in flow.numbers:
        yield "no_division", "The question shares something out equally, but nothing is divided."
    is_unscaled = 0 < flow.result.number < 1 and 100 not in flow.numbers and "percent" not in forms
    if question.asks("percent(age)?") and is_unscaled:
        yield "no_percent", "The question asks for a percentage, but nothing is scaled by 100."


def _misnamed(flow: Flow, question: Question) -> Iterator[tuple[str, str]]:
    """Another variable than the result bears the name of what is asked for."""
    asked = stems(question.asked) - {"total"}
    if len(asked) < 2 or asked <= stems(" ".join(flow.result.names)):
        return
    for term in flow.terms:
        is_step = term.op == "name" and term.bare.op in ARITHMETIC
        if is_step and term.bare is not flow.result.bare and stems(term.text) - {"total"} == asked:
            said = f"`{term.text}` on line {term.line} is named for what is asked"
            yield "other_variable", f"{said}, but the result is something else."
