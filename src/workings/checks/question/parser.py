"""A question, read for what it gives and what it asks."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from math import isclose

from workings.checks.analysis.terms import close
from workings.checks.question import jargon
from workings.checks.question.quantities import Quantity, find_quantities, numbers_in
from workings.checks.question.words import stems

# Only so much is read, so that no question can cost much, whatever a pattern does with it.
MAX_WORDING_CHARACTERS = 1_500  # for its wording: the end of a question, the start of a context
MAX_TEXT_CHARACTERS = 10_000  # for its numbers

_OPTIONS = re.compile(r"\b(?i:options|choices):|(?<!\S)(?=\(?A\) ?\S.{0,200}?\bB\))", re.DOTALL)
_ROW = re.compile(r" \| |^\||\t|\w[,;]\w+[,;][A-Za-z]|^(?=[^ ]+$).+[,;].")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!Mr\.)(?<!Ms\.)(?<!Dr\.)(?<!Mrs\.)[\"”]?\s+|\n")
_ASKS = re.compile(
    r"\b(how|what|which|calculate|compute|find|determine|estimate|evaluate|solve)\b", re.IGNORECASE
)
_CONDITION = re.compile(r",? \b(if|given that|assuming|knowing|considering)\b.*", re.IGNORECASE)
_MATHEMATICS = re.compile(
    r"\\[a-zA-Z(\[]|\^|\$(?=[^$\s]*\$)[^$\s]*[a-zA-Z=]|\b[a-z] ?[=<>] ?[-\w(]"
)


@dataclass(frozen=True)
class Question:
    """What the checks know of a question.

    Attributes:
        text: The question's own prose. Of a long one, only the end.
        context: What came with it, such as a table. Its numbers may be used, but need not be.
        asked: The clause that asks, in lower case, such as `how many apples are left?`.
        people: The stems of its capitalised words, most of which are names.
        is_formal: Whether it is written in mathematical notation, not told in words.
        is_technical: Whether it is worded for a specialist.
        is_personal: Whether it tells of somebody.
        is_truncated: Whether it has numbers that `gives` doesn't know of, as it is too long.
    """

    text: str
    context: str
    asked: str
    people: frozenset[str]
    is_formal: bool
    is_technical: bool
    is_personal: bool
    is_truncated: bool

    @cached_property
    def quantities(self) -> tuple[Quantity, ...]:
        """Those of the text."""
        return tuple(find_quantities(self.text))

    @cached_property
    def given(self) -> list[float]:
        """Every number that a program may write for a quantity here, in rising order."""
        own = {number for each in self.quantities for number in each.spellings}
        return sorted(own | numbers_in(self.context))

    @cached_property
    def wording(self) -> str:
        """The text, and the start of the context."""
        return f"{self.text} {self.context[:MAX_WORDING_CHARACTERS]}"

    def gives(self, number: float) -> bool:
        """Whether the question or its context states a number, in any spelling."""
        place = bisect_left(self.given, abs(number))
        return any(close(abs(number), each) for each in self.given[max(0, place - 1) : place + 1])

    def gives_in_any_unit(self, number: float) -> bool:
        """Whether it gives a number, perhaps in another unit, as "5 mA" gives 0.005."""
        converted = (each for quantity in self.quantities for each in quantity.in_other_units)
        return self.gives(number) or any(isclose(abs(number), n, rel_tol=1e-9) for n in converted)

    def stating(self, number: float | None) -> Quantity | None:
        """The quantity that a literal stands for, if exactly one has its value."""
        same = [each for each in self.quantities if each.number == number]
        return same[0] if len(same) == 1 else None

    def says(self, pattern: str) -> bool:
        """Whether the question or its context has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.wording, re.IGNORECASE))

    def asks(self, pattern: str) -> bool:
        """Whether the clause that asks has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.asked))


def read_question(text: str, context: str = "") -> Question:
    """Read a question. Tables, options and all but the end of a long one count as context."""
    prose, data = _without_data(text[-MAX_TEXT_CHARACTERS:])
    start, prose = prose[:-MAX_WORDING_CHARACTERS], prose[-MAX_WORDING_CHARACTERS:]
    return Question(
        text=prose,
        context=f"{start}\n{data}\n{context[:MAX_TEXT_CHARACTERS]}".strip(),
        asked=_asked(prose),
        people=stems(" ".join(re.findall(r"\b[A-Z][a-z]+", prose))),
        is_formal=bool(_MATHEMATICS.search(prose)),
        is_technical=jargon.is_technical(prose),
        is_personal=jargon.is_personal(prose),
        is_truncated=max(len(text), len(context)) > MAX_TEXT_CHARACTERS,
    )


def _without_data(text: str) -> tuple[str, str]:
    """Separate a question's prose from any table or list of options in it."""
    prose, *options = _OPTIONS.split(text, maxsplit=1)
    lines = prose.split("\n")
    rows = [line for line in lines if _ROW.search(line) and not line.rstrip().endswith("?")]
    rows = rows if len(rows) > 1 else []
    tabular = set(rows)
    return "\n".join(line for line in lines if line not in tabular), "\n".join(rows + options)


def _asked(text: str) -> str:
    sentences = _SENTENCE_END.split(text.strip())
    asking = [each for each in sentences if each.endswith("?")]
    asking = asking or [each for each in sentences if _ASKS.search(each)] or sentences
    sentence = asking[-1][-600:].lower()
    openings = list(_ASKS.finditer(sentence))
    best = [each for each in openings if each[0] == "how"] or openings
    return _CONDITION.sub("", sentence[best[0].start() if best else 0 :])
