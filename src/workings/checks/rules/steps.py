"""A step on the way whose value can't be right, though the result may look fine."""

from collections.abc import Iterator

from workings.checks.analysis.terms import ARITHMETIC, is_whole
from workings.checks.case import Case, Sign
from workings.checks.question import expected
from workings.checks.question.parser import Question
from workings.checks.question.relevance import is_simple
from workings.checks.question.words import figure, split, stem

_MEASURES = frozenset(
    {"per", "cost", "price", "time", "weight", "money", "average", "avg", "mean", "rate", "ratio"}
)
_SIGNED = frozenset({"change", "diff", "difference", "delta", "net", "profit", "gain", "balance"})


def find(case: Case) -> Iterator[Sign]:
    question, flow = case.question, case.flow
    if flow is None:
        return
    unsigned = expected.cannot_be_negative(question)
    rounded = {
        t.operands[0].bare
        for t in flow.reaching
        if t.op in ("ceil", "floor", "int", "round") and t.operands
    }
    for term in flow.reaching:
        number, step = term.number, term.bare
        if term.op != "name" or number is None or not term.certain:
            continue
        if term.operands[0].op not in ARITHMETIC or step is flow.result.bare or step in rounded:
            continue
        said = f"`{term.text}` is {figure(number)} on line {term.line}"
        words = split(term.text)
        if number < 0 and unsigned and not _SIGNED.intersection(words):
            yield Sign("implausible_step.negative", f"{said}, which is below zero.", term.line)
        elif number == 0 and step.op == "-" and not is_simple(question):
            yield Sign("implausible_step.zero", f"{said}: an amount cancels itself.", term.line)
        elif number > 1 and not is_whole(number) and (thing := _counted(words, question)):
            message = f"{said}, not a whole number of {thing}."
            yield Sign("implausible_step.fraction", message, term.line)
        elif number > 1 and expected.should_come_out_even(question) and not is_whole(1000 * number):
            message = f"{said}, which doesn't come out even, though the question's numbers do."
            yield Sign("implausible_step.uneven", message, term.line)


def _counted(words: list[str], question: Question) -> str | None:
    """The thing that a variable counts, if the question has it only in whole numbers."""
    if _MEASURES.intersection(words):
        return None
    for word in filter(expected.is_countable, words):
        stated = [q for q in question.quantities if q.noun == stem(word) and not q.is_factor]
        if stated and all(is_whole(each.number) for each in stated):
            return word
    return None
