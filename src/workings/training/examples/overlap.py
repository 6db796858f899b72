"""Whether a question is, or is nearly, one of a test set's."""

import re
import unicodedata
from collections import Counter, defaultdict

_RUN = 4  # the length of an n-gram, in words
_FEWEST_WORDS = 8  # in a shorter question, such as "What is 6 times 7?", the numbers are the point
_ALIKE = 0.6  # share of the two questions' n-grams together
_WITHIN = 0.9  # share of a test question's n-grams
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[-+*/^=<>]")


class TestQuestions:
    """An index of questions, blind to case, spacing, punctuation and numbers."""

    __test__ = False

    def __init__(self) -> None:
        self._exact: set[tuple[str, ...]] = set()
        self._sizes: list[int] = []
        self._having: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)

    def add(self, question: str) -> None:
        """Add a test question."""
        self._exact.add(words := _words(question))
        for run in (runs := _runs(words)):
            self._having[run].append(len(self._sizes))
        self._sizes.append(len(runs))

    def __contains__(self, question: str) -> bool:
        if (words := _words(question)) in self._exact:
            return True
        runs = _runs(words)
        shared = Counter(test for run in runs for test in self._having.get(run, ()))
        return any(
            2 * count >= _ALIKE * (len(runs) + self._sizes[test])
            or count >= _WITHIN * self._sizes[test]
            for test, count in shared.items()
        )


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _runs(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    masked = tuple("0" if word[0].isdigit() else word for word in words)
    if sum(word.isalpha() for word in words) < _FEWEST_WORDS:
        return set()
    return {masked[start : start + _RUN] for start in range(len(words) - _RUN + 1)}
