"""An answer that is typed in, not computed."""

from collections.abc import Iterator

from workings.checks.analysis.flow import Flow
from workings.checks.analysis.terms import Term, close
from workings.checks.case import Case, Sign
from workings.checks.question import expected
from workings.checks.question.parser import Question
from workings.checks.question.words import word_set
from workings.checks.scope import Kind

# Operations that only store, select, convert or format a value.
_NON_COMPUTING = word_set(
    """number text name library list item either format negative int float str repr bool complex
    tuple set dict call get append copy strip join round abs Fraction Decimal Rational Integer
    Float S N sympify nsimplify simplify evalf array float64 int64 eval literal_eval loads
    date datetime"""
)
_REFERS_TO_DATA = "table|schedule|chart|following|below|above|data|list|recorded"
_MOST_LITERALS = 40


def find(case: Case) -> Iterator[Sign]:
    if case.flow is None or not typed_in(case.flow, case.question):
        return
    if _is_looked_up(case, case.flow):
        return
    message = f"The result is typed in on line {case.result_line}, not computed."
    yield Sign("typed_in.amount", message, case.result_line)


def typed_in(flow: Flow, question: Question) -> bool:
    """Whether the result is a literal, plain or disguised as arithmetic."""
    if all(_computes_nothing(term, question) for term in flow.reaching):
        return True
    if len(outcomes := _outcomes(flow.result)) == 1 and None not in outcomes:
        return True
    if flow.result.number is None or len(flow.numbers) > _MOST_LITERALS:
        return False
    return _passes_through(flow, question) or _is_padded(question, flow)


def _is_looked_up(case: Case, flow: Flow) -> bool:
    """Picking a fact out of a table, or giving one in words, is a fair way to answer."""
    question = case.question
    has_data = case.kind is not Kind.STORY or question.says(_REFERS_TO_DATA)
    if any(term.op in ("item", "get") for term in flow.reaching):
        return True
    is_worded = isinstance(case.value, str) and any(map(str.isalpha, case.value))
    if case.number is None or (is_worded and not expected.wants_number(question)):
        return has_data or not question.quantities
    if case.kind in Kind.MATHEMATICS | Kind.TECHNICAL and case.number in (0, 1):
        return True  # what a theorem says, or yes and no as numbers
    if case.kind is Kind.DOCUMENT and case.number == 0:
        return True  # the text reports none
    if case.kind is not Kind.DOCUMENT and not question.context:
        return False
    # A report gives "$5.2 million" or "12%", and a long one has figures that weren't read.
    scaled = (case.number * 10.0**power for power in (0, 2, -2, 3, -3, -6, -9))
    return question.is_truncated or any(map(question.gives, scaled))


def _outcomes(result: Term) -> set[float | None]:
    """The literals that branches and loops choose among; None stands for anything else."""
    outcomes: set[float | None] = set()
    waiting, seen = [result], set()
    while waiting:
        term = waiting.pop().bare
        if term in seen:
            continue
        seen.add(term)
        if term.op == "either" and term.operands:
            waiting += term.operands
        elif term.op == "loop" and len(term.influences) == 2 and term.text:
            waiting += [*term.operands, term.influences[1]]
        elif term.op != "library":
            outcomes.add(term.number if term.op == "number" else None)
    return outcomes


def _computes_nothing(term: Term, question: Question) -> bool:
    if term.op == "text":  # an expression in a string is worked out by whatever reads it
        return not _is_formula(term.text)
    if term.op == "int" and len(term.operands) > 1:
        return False  # a change of base
    if term.op in ("round", "abs", "Fraction", "Rational", "N", "int") and term.operands:
        operand = term.operands[0].number  # "Round 2.567" is done by just such a call
        changed = term.number is None or operand != term.number
        return not (operand is not None and changed and question.gives(operand))
    return term.op in _NON_COMPUTING


def _is_formula(text: str) -> bool:
    is_prose = any(len(word) > 4 and word.strip(":,.").isalpha() for word in text.split())
    has_operator = any(symbol in text for symbol in "+*(")
    return has_operator and sum(map(str.isdigit, text)) > 1 and not is_prose


def _passes_through(flow: Flow, question: Question) -> bool:
    """Whether the result is one literal whatever the rest are, as in `42 + 0` or `42 * x / x`."""
    result = flow.result.number or 0
    # Zeros and ones stay as they are, since they are what such a disguise is made of.
    literals = [term for term in flow.reaching if term.op == "number" and term.number not in (0, 1)]
    if len(literals) > 1 and any(term.op in ("min", "max") for term in flow.reaching):
        return False
    places = {term.number: place for place, term in enumerate(literals)}  # equal ones stay equal
    changed = {term: (term.number or 0) * 1.5 + places[term.number] for term in literals}
    moved = flow.result_if(changed)
    if moved is None or not any(
        close(term.number or 0, result) and close(changed[term], moved) for term in literals
    ):
        return False
    # The question's own number may be the answer, as may 2.5 for "2500 mA through 1 ohm".
    gives = question.gives_in_any_unit if question.gives(1) else question.gives
    return not gives(result)


def _is_padded(question: Question, flow: Flow) -> bool:
    """Whether it pads out a number that the question doesn't give, as `41 + 1` or `84 / 2` do."""
    is_padded = len(flow.numbers) <= 3 and sum(number > 2 for number in flow.numbers) == 1
    if not is_padded or question.is_formal or question.is_truncated:
        return False
    stated = sum(each.form in ("digits", "percent") for each in question.quantities)
    return stated >= 2 and not any(question.gives_in_any_unit(n) for n in flow.numbers if n != 1)
