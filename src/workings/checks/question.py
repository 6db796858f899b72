"""A question, read for what it gives and what it asks."""

import re
from dataclasses import dataclass
from functools import lru_cache

from workings.checks.quantities import Quantity, find_quantities
from workings.checks.terms import close

MAX_TEXT_CHARACTERS = 20_000

_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!Mr\.)(?<!Ms\.)(?<!Dr\.)(?<!Mrs\.)\s+|\n")
_ASKS = re.compile(
    r"\b(how|what|which|calculate|compute|find|determine|estimate|evaluate|solve)\b", re.IGNORECASE
)
_CONDITION = re.compile(r",? \b(if|given that|assuming|knowing|considering)\b.*", re.IGNORECASE)
_MATHEMATICS = re.compile(r"\\[a-zA-Z(\[]|\^|\$[^$\s]*[a-zA-Z=][^$\s]*\$|\b[a-z] ?[=<>] ?[-\w(]")


@dataclass(frozen=True, slots=True)
class Question:
    """What the checks know of a question.

    Attributes:
        text: The question itself.
        context: What came with it, such as a table. Its numbers may be used, but need not be.
        asked: The clause that asks, in lower case, such as `how many apples are left?`.
        quantities: Those of the question itself.
        given: Every number that a program may write for a quantity of the question or context.
        is_formal: Whether it is written in mathematical notation, not told in words.
    """

    text: str
    context: str
    asked: str
    quantities: tuple[Quantity, ...]
    given: frozenset[float]
    is_formal: bool

    def gives(self, number: float) -> bool:
        """Whether the question or its context states a number, in any spelling."""
        return any(close(abs(number), each) for each in self.given)

    def says(self, pattern: str) -> bool:
        """Whether the question or its context has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", f"{self.text} {self.context}", re.IGNORECASE))

    def asks(self, pattern: str) -> bool:
        """Whether the clause that asks has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.asked))


@lru_cache(maxsize=16)  # the samples of a vote share their question
def read_question(text: str, context: str = "") -> Question:
    """Read a question. Of a very long one, only the end is read."""
    text, context = text[-MAX_TEXT_CHARACTERS:], context[:MAX_TEXT_CHARACTERS]
    quantities = tuple(find_quantities(text))
    given = {n for each in (*quantities, *find_quantities(context)) for n in each.spellings}
    formal = bool(_MATHEMATICS.search(text))
    return Question(text, context, _asked(text), quantities, frozenset(given), formal)


def _asked(text: str) -> str:
    sentences = _SENTENCE_END.split(text.strip())
    asking = [each for each in sentences if each.endswith("?")]
    asking = asking or [each for each in sentences if _ASKS.search(each)] or sentences
    sentence = asking[-1][-600:].lower()
    openings = list(_ASKS.finditer(sentence))
    best = [each for each in openings if each[0] == "how"] or openings
    return _CONDITION.sub("", sentence[best[0].start() if best else 0 :])
