"""A question, read for what it gives and what it asks."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

from workings.checks.analysis.terms import close
from workings.checks.question.quantities import Quantity, find_quantities
from workings.checks.question.words import stems

MAX_TEXT_CHARACTERS = 20_000

_LONGEST_STORY = 800  # characters

_OPTIONS = re.compile(r"\b(?i:options|choices):|(?<!\S)(?=\(?A\) ?\S.{0,200}?\bB\))", re.DOTALL)
_ROW = re.compile(r" \| |^\||\t|\w[,;]\w+[,;][A-Za-z]|^[^ ]+[,;][^ ]+$")
_PRECISION = re.compile(r"decimal places?|significant (figures|digits)|nearest")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!Mr\.)(?<!Ms\.)(?<!Dr\.)(?<!Mrs\.)[\"”]?\s+|\n")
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
        given: Every number that a program may write for a quantity of the question or context,
            in rising order.
        people: The stems of its capitalised words, most of which are names.
        is_formal: Whether it is written in mathematical notation, not told in words.
        is_technical: Whether it comes with data or a long brief, of which an answer needs a part.
    """

    text: str
    context: str
    asked: str
    quantities: tuple[Quantity, ...]
    given: tuple[float, ...]
    people: frozenset[str]
    is_formal: bool
    is_technical: bool

    @property
    def is_story(self) -> bool:
        """Whether it is a word problem: short, whole in itself, and told in plain words."""
        return not (self.is_formal or self.is_technical)

    def gives(self, number: float) -> bool:
        """Whether the question or its context states a number, in any spelling."""
        place = bisect_left(self.given, abs(number))
        return any(close(abs(number), each) for each in self.given[max(0, place - 1) : place + 1])

    def stating(self, number: float | None) -> Quantity | None:
        """The quantity that a literal stands for, if exactly one has its value."""
        same = [each for each in self.quantities if each.number == number]
        return same[0] if len(same) == 1 else None

    def says(self, pattern: str) -> bool:
        """Whether the question or its context has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", f"{self.text} {self.context}", re.IGNORECASE))

    def asks(self, pattern: str) -> bool:
        """Whether the clause that asks has words that match a regular expression."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.asked))


@lru_cache(maxsize=16)  # the samples of a vote share their question
def read_question(text: str, context: str = "") -> Question:
    """Read a question. Of a very long one, only the end is read."""
    text, data = _without_data(text[-MAX_TEXT_CHARACTERS:])
    context = f"{data}\n{context[:MAX_TEXT_CHARACTERS]}".strip()
    quantities = tuple(find_quantities(text))
    everything = (*quantities, *find_quantities(context))
    is_precise = len(quantities) > 4 and bool(_PRECISION.search(text))
    return Question(
        text=text,
        context=context,
        asked=_asked(text),
        quantities=quantities,
        given=tuple(sorted({number for each in everything for number in each.spellings})),
        people=stems(" ".join(re.findall(r"\b[A-Z][a-z]+", text))),
        is_formal=bool(_MATHEMATICS.search(text)),
        is_technical=bool(context) or len(text) > _LONGEST_STORY or is_precise,
    )


def _without_data(text: str) -> tuple[str, str]:
    """Part a question's prose from any table or list of options in it."""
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
