"""A result that answers some other question than the one that is asked."""

import re
from collections.abc import Iterator

from workings.checks.case import Case, Sign
from workings.checks.flow import Flow
from workings.checks.question import Question
from workings.checks.terms import ARITHMETIC
from workings.checks.words import split, stem, stems

_COMPARES = re.compile(r"how (many|much) (\w+ )?(more|fewer|less|\w+er)\b.*\bthan\b")


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None or question.is_formal:
        return
    doubts = [*_misnamed(flow, question)]
    if flow.result.number is not None:
        doubts += _missing_step(flow, question)
    for variety, message in doubts:
        yield Sign(f"wrong_target.{variety}", message, case.result_line)


def _missing_step(flow: Flow, question: Question) -> Iterator[tuple[str, str]]:
    """The wording calls for an operation that the arithmetic doesn't have."""
    ops = {term.op for term in flow.reaching}
    if not ops & ARITHMETIC:
        return
    gives_gap = question.says(r"(more|less|fewer|off)\b.*\bhow")  # which may only need scaling
    if _COMPARES.search(question.asked) and not ops & {"-", "negative"} and not gives_gap:
        yield "no_difference", "The question asks for a difference, but nothing is subtracted."
    # A share such as 0.75 may have had its subtraction done beforehand.
    subtracts = ops & {"-", "%", "negative"} or any(q.is_factor for q in question.quantities)
    if not subtracts and question.says("left over|the rest|remaining|(is|are|have|has) left"):
        yield "no_remainder", "The question speaks of what is left, but nothing is subtracted."
    is_shared = question.says(
        r"(split|divid|shar)\w* (\w+ ){0,4}(evenly|equally)|(evenly|equally) (split|divid|shar)\w*"
    )
    if (
        is_shared
        and not ops & {"/", "//", "%"}
        and 0.5 not in flow.numbers
        and not question.asks("total|in all|altogether|original\\w*|start\\w*")
    ):
        yield "no_division", "The question shares something out equally, but nothing is divided."
    in_percent = any(each.form == "percent" for each in question.quantities)
    if (
        question.asks("percent(age)?")
        and not in_percent
        and 100 not in flow.numbers
        and 0 < (flow.result.number or 0) < 1
    ):
        yield "no_percent", "The question asks for a percentage, but nothing is scaled by 100."


def _misnamed(flow: Flow, question: Question) -> Iterator[tuple[str, str]]:
    """Another variable than the result bears the name of what is asked for."""
    asked = stems(question.asked) - {"total"}
    variables = [term for term in flow.terms if term.op == "name"]
    reached = frozenset().union(*map(stems, flow.names))
    for term in variables:
        if term not in flow.used and (missed := (stems(term.text) & asked) - reached):
            word = next(word for word in split(question.asked) if stem(word) in missed)
            yield (
                "left_out",
                f"The question asks about “{word}”, but `{term.text}` never reaches the result.",
            )
    own = stems(" ".join(flow.result.names))
    for term in variables:
        is_step = term.bare.op in ARITHMETIC and term.bare is not flow.result.bare
        if (
            is_step
            and len(asked) > 1
            and stems(term.text) - {"total"} == asked
            and not asked <= own
        ):
            yield (
                "other_variable",
                f"`{term.text}` on line {term.line} is named for what is asked, but the result is something else.",
            )
