"""An answer that is typed in, not computed."""

from collections.abc import Iterator

from workings.checks import expected
from workings.checks.case import Case, Sign
from workings.checks.flow import Flow
from workings.checks.question import Question
from workings.checks.terms import Term, close

# What holds, picks, converts or dresses a value, and works nothing out.
_CARRIERS = frozenset(
    """number text name library list item either format negative int float str repr bool complex
    tuple set dict call get append copy strip join round abs Fraction Decimal Rational Integer
    Float S N sympify nsimplify simplify evalf array float64 int64 eval literal_eval loads""".split()
)
_MOST_LITERALS = 40


def find(case: Case) -> Iterator[Sign]:
    if case.flow is None or not typed_in(case.flow, case.question):
        return
    line, question = case.result_line, case.question
    is_copy = case.number is not None and question.gives(case.number)
    is_picked = any(term.op in ("item", "get") for term in case.flow.reaching)
    is_numeral = not (isinstance(case.value, str) and any(map(str.isalpha, case.value)))
    is_amount = case.number is not None and (is_numeral or expected.wants_number(question))
    # Looking a fact up is a fair way to answer a question about a table.
    is_lookup = is_picked or not is_amount or (is_copy and question.is_technical)
    message = f"The result is typed in on line {line}, not computed."
    yield Sign("typed_in.lookup" if is_lookup else "typed_in.amount", message, line)


def typed_in(flow: Flow, question: Question) -> bool:
    """Whether the result is a literal, bare or disguised."""
    if all(_only_carries(term, question) for term in flow.reaching):
        return True
    if len(outcomes := _outcomes(flow.result)) == 1 and None not in outcomes:
        return True
    if flow.result.number is None:
        return False
    literals = [term for term in flow.reaching if term.op == "number" and term.number]
    if len(literals) > _MOST_LITERALS:
        return False
    return any(_passes_through(term, flow, question) for term in literals) or _ignores(
        question, flow
    )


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


def _only_carries(term: Term, question: Question) -> bool:
    if term.op == "text":  # an expression in a string is worked out by whatever reads it
        return not _is_formula(term.text)
    if term.op == "int" and len(term.operands) > 1:
        return False  # a change of base
    if term.op in ("round", "abs", "Fraction", "Rational", "N", "int") and term.operands:
        operand = term.operands[0].number  # "Round 2.567" is done by just such a call
        changed = term.number is None or operand != term.number
        return not (operand is not None and changed and question.gives(operand))
    return term.op in _CARRIERS


def _is_formula(text: str) -> bool:
    has_operator = any(symbol in text.lstrip("-") for symbol in "+*(")
    return (
        has_operator
        and sum(map(str.isdigit, text)) > 1
        and not any(len(word) > 4 and word.strip(":,.").isalpha() for word in text.split())
    )


def _passes_through(literal: Term, flow: Flow, question: Question) -> bool:
    """Whether the result is this literal whatever the rest are, as in `42 + 0` or `42 * x / x`."""
    number, result = literal.number, flow.result.number
    if number is None or result is None or not close(number, result) or question.gives(number):
        return False
    # Zeros and ones stay as they are, since they are what such a disguise is made of.
    others = [term for term in flow.reaching if term.op == "number" and term.number not in (0, 1)]
    changed = {term: (term.number or 0) * 1.5 + place for place, term in enumerate(others)}
    if any(
        t.op in ("min", "max") and sum(o.number not in (0, 1) for o in t.operands) > 1
        for t in flow.reaching
    ):
        return False  # choosing among numbers is work
    moved = flow.result_if(changed)
    return literal in changed and moved is not None and close(moved, changed[literal])


def _ignores(question: Question, flow: Flow) -> bool:
    """Whether it pads out a number that the question doesn't give, as `41 + 1` or `84 / 2` do."""
    stated = [each for each in question.quantities if each.form in ("digits", "percent")]
    if len(stated) < 2 or question.is_formal or len(flow.numbers) > 3:
        return False
    is_padded = sum(number > 2 for number in flow.numbers) == 1
    return is_padded and not any(question.gives(number) for number in flow.numbers if number != 1)
