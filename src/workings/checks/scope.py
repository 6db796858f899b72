"""The kinds of case, which decide where a rule applies.

A word problem gives just the numbers that it needs, and they come out even. None of that holds for
a physics problem, a company report or a user's table, so most signs say nothing there. Each case
has one kind, and `rules/__init__.py` lists the kinds that each rule is run on.
"""

from collections.abc import Collection
from enum import Flag, auto

from workings.checks.analysis.flow import Flow
from workings.checks.question.parser import Question
from workings.checks.question.words import word_set


class Kind(Flag):
    """The kind of a question together with its program."""

    STORY = auto()  # a short, everyday word problem that is whole in itself
    TABLE = auto()  # the same, with a small table, options or other short context
    MATHEMATICS = auto()  # written in notation
    TECHNICAL = auto()  # science, engineering or finance, which bring formulas and constants
    DOCUMENT = auto()  # a long text or a list of figures, of which the answer needs a part
    DATA = auto()  # the program reads tables, files or tools


EVERYDAY = Kind.STORY | Kind.TABLE
ANY = ~Kind(0)

_LONGEST_STORY = 800  # characters, of the question and of its context each
# These also bound the rules that compare each quantity with each other one, or with each term.
_MOST_QUANTITIES = 20
_MOST_TERMS = 400

_ROUND_NUMBERS = {15, 20, 24, 25, 30, 31, 52, 60, 100, 365, 1000, 3600}  # mostly conversions
_READS_DATA = word_set(
    "open read_csv read_excel read_json read_parquet read_sql read_sql_query read_table loadtxt"
)
_FORMULA_NAMES = word_set(
    """sqrt exp log log2 log10 sin cos tan asin acos atan atan2 arcsin arccos arctan radians pi
    factorial comb perm binomial integrate quad diff limit det inv eig cdf ppf pmf pdf"""
)


def kind_of(question: Question, flow: Flow | None, inputs: Collection[str]) -> Kind:
    """The kind of a case. It is a story only if neither question nor program says otherwise."""
    if _reads_data(flow) if flow else inputs:
        return Kind.DATA
    if question.is_formal:
        return Kind.MATHEMATICS
    is_long = max(len(question.text), len(question.context)) > _LONGEST_STORY
    if is_long or len(question.quantities) > _MOST_QUANTITIES:
        return Kind.DOCUMENT
    if flow and _has_unseen_data(flow, question):
        return Kind.DOCUMENT
    if question.is_technical or (flow and _applies_formulas(flow, question)):
        return Kind.TECHNICAL
    return Kind.TABLE if question.context else Kind.STORY


def _reads_data(flow: Flow) -> bool:
    return any(term.op == "input" or term.op in _READS_DATA for term in flow.terms)


def _has_unseen_data(flow: Flow, question: Question) -> bool:
    """Whether most of the program's numbers come from a text that we weren't shown."""
    numbers = {n for n in flow.numbers if n > 12 or (n > 1 and n % 1)} - _ROUND_NUMBERS
    unexplained = sum(not question.gives(number) for number in numbers)
    return unexplained == len(numbers) > 1 or (unexplained >= 3 and 2 * unexplained > len(numbers))


def _applies_formulas(flow: Flow, question: Question) -> bool:
    """Whether the program needs more than a word problem's arithmetic."""
    if len(flow.terms) > _MOST_TERMS:
        return True
    for term in flow.reaching:
        name = term.text if term.op in ("attribute", "library") else term.op
        if name in _FORMULA_NAMES or (name == "**" and not question.is_personal):
            return True
    return any(_is_physical_constant(n) and not question.gives(n) for n in flow.numbers)


def _is_physical_constant(number: float) -> bool:
    """Whether it is tiny, huge, or the acceleration of gravity."""
    return 0 < number < 1e-4 or number > 1e12 or 9.8 <= number <= 9.81
