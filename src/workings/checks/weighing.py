"""Gather the signs, weigh them together, and report them if they are worth reading."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from workings.checks.analysis.flow import follow
from workings.checks.case import Case, Sign, as_number
from workings.checks.question.parser import read_question
from workings.checks.rules import RULES
from workings.checks.rules.typed_in import typed_in
from workings.checks.scope import Kind, kind_of
from workings.checks.weights import THRESHOLD, WEIGHTS
from workings.core.errors import UsageError
from workings.core.steps import Finding
from workings.core.text import printable

_MOST_FINDINGS = 5
_LEAST_WEIGHT = 0.25  # a lighter sign adds to the doubt, but isn't worth a line of its own

_LOOKED_FOR = {
    Kind.STORY: "unused values, ignored quantities, clashing units and an implausible result",
    Kind.TABLE: "ignored percentages, clashing units and a typed-in or implausible result",
}


@dataclass(frozen=True, slots=True)
class Report:
    """What the free checks found.

    Attributes:
        evidence: A sentence on what they looked for, to show if nothing was found.
    """

    findings: tuple[Finding, ...]
    evidence: str


def check(
    question: str,
    program: str,
    value: Any,
    *,
    context: str = "",
    inputs: Collection[str] = (),
    value_from: str | None = None,
) -> list[Finding]:
    """Look for signs that a program which ran cleanly answers the question wrongly.

    It calls no model and runs nothing. Code that isn't Python gets only the checks of its value.

    Args:
        question: What was asked.
        program: The code that answered it.
        value: The program's value.
        context: Other text that the program's author saw, such as a table or options.
        inputs: Names that the program gets from outside: tables, tools, earlier variables.
        value_from: The variable or function that holds its value, if not the usual ones.

    Returns:
        Up to five findings, the weightiest first; none if there is too little reason for doubt.

    Raises:
        UsageError: The question, the program or the context isn't text.
    """
    case = read_case(question, program, value, context, inputs, value_from)
    return _findings(find_signs(case))


def run_checks(
    question: str, program: str, value: Any, *, context: str = "", inputs: Collection[str] = ()
) -> Report:
    """The findings of `check`, and what was looked for."""
    case = read_case(question, program, value, context, inputs)
    if case.flow is None:
        evidence = "The free checks looked only at the value, and saw nothing impossible in it."
    elif case.kind in _LOOKED_FOR:
        evidence = f"The free checks looked for {_LOOKED_FOR[case.kind]}, and found none."
    else:
        evidence = "The free checks looked for a typed-in or impossible result, and found none."
        evidence += "" if case.kind is Kind.DATA else " They can't judge the method."
    return Report(tuple(_findings(find_signs(case))), evidence)


def is_typed_in(
    program: str,
    *,
    question: str = "",
    inputs: Collection[str] = (),
    value_from: str | None = None,
) -> bool:
    """Whether the result is a literal and not computed. The question reveals more disguises."""
    flow = follow(program, inputs=inputs, value_from=value_from)
    return flow is not None and typed_in(flow, read_question(question))


def read_case(
    question: str,
    program: str,
    value: Any,
    context: str = "",
    inputs: Collection[str] = (),
    value_from: str | None = None,
) -> Case:
    """Read a question and its program, and tell what kind of case they are."""
    for name, text in (("question", question), ("program", program), ("context", context)):
        if not isinstance(text, str):
            raise UsageError(f"The {name} must be a string, not {type(text).__name__}.")
    flow = follow(program, inputs=inputs, value_from=value_from)
    asked = read_question(question, context)
    return Case(asked, flow, kind_of(asked, flow, inputs), value, as_number(value))


def find_signs(case: Case) -> list[Sign]:
    """Every sign that counts in this kind of case, however faint."""
    return [sign for find, kinds in RULES if case.kind in kinds for sign in find(case)]


def _findings(signs: list[Sign]) -> list[Finding]:
    if weight_of(signs) < THRESHOLD:
        return []
    findings = (
        Finding(kind=sign.name.partition(".")[0], message=printable(sign.message), line=sign.line)
        for sign in sorted(signs, key=lambda sign: -WEIGHTS.get(sign.name, 0))
        if WEIGHTS.get(sign.name, 0) >= _LEAST_WEIGHT
    )
    return list(dict.fromkeys(findings))[:_MOST_FINDINGS]


def weight_of(signs: Iterable[Sign]) -> float:
    """Add up the weights. A sign that repeats counts once, as its repeats mostly share a cause."""
    return sum(WEIGHTS.get(name, 0) for name in sorted({sign.name for sign in signs}))
