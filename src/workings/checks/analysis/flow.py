"""Which names, literals and lines of a Python program reach its result."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from workings.checks.analysis.expressions import TooLargeError
from workings.checks.analysis.statements import ProgramReader
from workings.checks.analysis.terms import Term, fold, sources
from workings.core.syntax import parse_python

MAX_PROGRAM_CHARACTERS = 50_000
_STEPS_PER_CHARACTER = 4  # ordinary programs take less than one


@dataclass(frozen=True)
class Flow:
    """A program's data flow. Where it is unsure, it says that a term does reach the result.

    Attributes:
        terms: Every value in the program, in the order of reading.
        result: The program's value.
        reaching: The terms that bear on the result, in the order of reading.
        used: Those, and the terms that are printed, asserted or handed to a call for its effect.
    """

    tree: ast.Module = field(repr=False)
    terms: tuple[Term, ...] = field(repr=False)
    result: Term
    reaching: tuple[Term, ...] = field(repr=False)
    used: frozenset[Term] = field(repr=False)

    @property
    def names(self) -> set[str]:
        """The variables that reach the result."""
        return {term.text for term in self.reaching if term.op in ("name", "input")}

    @property
    def inputs(self) -> set[str]:
        """The names from outside that reach the result."""
        return {term.text for term in self.reaching if term.op == "input"}

    @cached_property
    def numbers(self) -> list[float]:
        """The literal numbers that reach the result, without their signs."""
        return [abs(t.number) for t in self.reaching if t.op == "number" and t.number is not None]

    @property
    def texts(self) -> list[str]:
        """The literal strings that reach the result."""
        return [term.text for term in self.reaching if term.op in ("text", "number") and term.text]

    @property
    def lines(self) -> set[int]:
        """The lines that bear on the result."""
        return {term.line for term in self.reaching if term.op != "library"}

    def result_if(self, changed: Mapping[Term, float]) -> float | None:
        """The result, had some terms other values. None unless it is all plain arithmetic."""
        numbers: dict[Term, float | None] = dict(changed)
        for term in self.reaching:
            if term not in numbers and term.operands and term.number is not None:
                numbers[term] = fold(term.op, [numbers.get(t, t.number) for t in term.operands])
        return numbers.get(self.result, self.result.number)


def follow(
    program: str, *, inputs: Collection[str] = (), value_from: str | None = None
) -> Flow | None:
    """Read a program's data flow, without running any of it.

    Args:
        inputs: The names that it gets from outside.
        value_from: The variable or function that holds its value, if not the usual ones.

    Returns:
        None if the program isn't Python, is too large, or has no value that can be found.
    """
    tree = parse_python(program) if len(program) <= MAX_PROGRAM_CHARACTERS else None
    if tree is None:
        return None
    reader = ProgramReader(frozenset(inputs), 1_000 + _STEPS_PER_CHARACTER * len(program))
    try:
        result = _result(reader, reader.follow(tree.body), value_from)
    except (RecursionError, TooLargeError):
        return None
    if result is None:
        return None
    reaching = sources([result])
    used = sources([result, *reader.printed, *reader.effects])
    ordered = tuple(term for term in reader.terms if term in reaching)
    return Flow(tree, tuple(reader.terms), result, ordered, frozenset(used))


def _result(reader: ProgramReader, last: Term | None, value_from: str | None) -> Term | None:
    """Look where the sandbox looks, in the same order."""
    if value_from in ("stdout", "expression"):
        names = []
    else:
        names = [value_from.removesuffix("()")] if value_from else ["answer", "ans", "solution"]
    for name in names:
        term = reader.scope.get(name)
        if term is None or term.op in ("input", "library"):
            continue
        if returned := reader.call_own(term, [], {}):
            return returned
        if name != "solution" or value_from:
            return term
    if last is not None and value_from != "stdout" and not _is_none(last):
        return last
    if len(reader.printed) != 1:
        return (
            reader.add("format", reader.printed[-1].line, reader.printed)
            if reader.printed
            else None
        )
    only = reader.printed[0]
    return only.operands[0] if len(only.operands) == 1 and not only.influences else only


def _is_none(term: Term) -> bool:
    """Whether it is None itself, or the outcome of a function that returns nothing."""
    if term.op == "either":
        return not (term.operands or term.influences)
    return term.op == "show" or (term.op == "text" and term.text == "None")
