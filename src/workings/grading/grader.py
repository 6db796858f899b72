"""Finding the answer on each side, and judging the pair."""

import math
import re
from dataclasses import dataclass
from typing import Any

from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.grading.choices import Choices, named_letter, read_choices
from workings.grading.forms import Form, NotComparable, show, size, to_form
from workings.grading.pairs import compare
from workings.grading.verdict import Verdict
from workings.guest.grading.moments import read_date
from workings.guest.grading.notation import tidy
from workings.guest.grading.quantities import read_quantity
from workings.replies import is_prose, last_formula, marked_answer, split_reasoning

DEFAULT_TIMEOUT = 10.0
_LONGEST_SENTENCE = 1_000
_PREDICATE = re.compile(r"(?:\b(?:is|are|was|be)|'s):? (?!.*\b(?:is|are|was|be) )([^.]+)\.?$")
_DOUBT = re.compile(r"\b(?:not|or|neither|never)\b|n't")


def grade(
    prediction: Any,
    gold: Any,
    *,
    tolerance: float | None = None,
    choices: Choices | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """Say whether `prediction` is the same answer as `gold`. Safe to call from any thread.

    Args:
        prediction: A program's value, or text: an answer, or a whole reply that ends in one.
        gold: The right answer, as a value or text.
        tolerance: The relative difference allowed, for whole numbers too. By default, exact
            forms must be identical, and a decimal must be within a millionth or be a correct
            rounding.
        choices: A question's options. Either side may then be a letter, an option's text, or a
            value that matches exactly one option.
        timeout: Seconds allowed for a comparison in the sandbox.

    Raises:
        UsageError: An argument is wrong, or the gold answer is empty.
        SandboxUnavailableError: The comparison needs the sandbox, and that is down.
    """
    return run_sync(
        grade_async(prediction, gold, tolerance=tolerance, choices=choices, timeout=timeout)
    )


async def grade_async(
    prediction: Any,
    gold: Any,
    *,
    tolerance: float | None = None,
    choices: Choices | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """The same as `grade`, for async code."""
    judge = _Judge.checked(tolerance, choices, timeout)
    ours, theirs = _answer(prediction), _answer(gold)
    if isinstance(theirs, Verdict):
        if theirs.status == "unequal":
            return theirs
        raise UsageError("The gold answer is empty or cut off. Pass the right answer as `gold`.")
    return ours if isinstance(ours, Verdict) else await judge.verdict(ours, theirs)


async def agree_async(
    first: Any,
    second: Any,
    *,
    tolerance: float | None = None,
    choices: Choices | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> bool:
    """Whether two answers are equal whichever is taken as gold. Empty ones agree with nothing."""
    judge = _Judge.checked(tolerance, choices, timeout)
    one, other = _answer(first), _answer(second)
    if isinstance(one, Verdict) or isinstance(other, Verdict):
        return False
    return bool(await judge.verdict(one, other) and await judge.verdict(other, one))


async def choose_async(
    value: Any,
    choices: Choices,
    *,
    tolerance: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> str | None:
    """Return the letter of the one option that `value` names or equals, or None."""
    judge, answer = _Judge.checked(tolerance, choices, timeout), _answer(value)
    letters = [] if isinstance(answer, Verdict) else await judge.letters(answer)
    return letters[0] if letters else None


def _answer(value: Any) -> Form | Verdict:
    """Return the answer in `value`, or the verdict on having none."""
    if isinstance(value, str):
        reasoning, text = split_reasoning(value)
        marked = marked_answer(text)
        if reasoning and not text.strip():
            return Verdict("incomplete", "The reply ends before its reasoning gives an answer.")
        if marked == "" and text.count("{") > text.count("}"):
            return Verdict("incomplete", "The reply ends in the middle of its answer.")
        value = (text.strip() if marked is None else marked) or None
    if value is None:
        return Verdict("no_answer", "There is no answer.")
    try:
        return to_form(value)
    except NotComparable as error:
        return Verdict("unequal", f"An answer equals nothing, because {error}.")


@dataclass(frozen=True, slots=True)
class _Judge:
    tolerance: float | None
    options: dict[str, Form]
    timeout: float

    @classmethod
    def checked(cls, tolerance: Any, choices: Choices | None, timeout: Any) -> "_Judge":
        if tolerance is not None and not (_is_finite(tolerance) and tolerance >= 0):
            raise UsageError(f"tolerance must be a number from 0 up, not {tolerance!r}.")
        if not (_is_finite(timeout) and timeout > 0):
            raise UsageError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        options = {} if choices is None else read_choices(choices)
        return cls(None if tolerance is None else float(tolerance), options, timeout)

    async def verdict(self, prediction: Form, gold: Form) -> Verdict:
        if not (right := await self.letters(gold)):
            return await self._by_value(prediction, gold)
        if not (chosen := await self.letters(prediction)):
            return Verdict("unequal", f"{show(prediction)!r} does not match exactly one option.")
        if self.options[chosen[0]] == self.options[right[0]]:
            return Verdict("equal", f"Both are option {right[0]}.")
        return Verdict("unequal", f"It is option {chosen[0]}, not {right[0]}.")

    async def letters(self, answer: Form) -> list[str]:
        """The option that `answer` picks; several only if they are the same option repeated."""
        if not self.options:
            return []
        if same := [letter for letter, option in self.options.items() if option == answer]:
            return same
        if isinstance(answer, str) and len(answer) <= _LONGEST_SENTENCE:
            for text in (answer, _predicate(answer) or ""):
                if named := named_letter(tidy(text), self.options):
                    return [named[0]]
        matches = [key for key, each in self.options.items() if await self._by_value(answer, each)]
        return matches if len({str(self.options[key]) for key in matches}) == 1 else []

    async def _by_value(self, prediction: Form, gold: Form) -> Verdict:
        """Compare the prediction whole; if it is prose, compare what the prose comes to."""
        if isinstance(gold, str) and is_prose(gold) and not is_prose(str(prediction)):
            claim = _predicate(gold)  # "The least value is 5"
            gold = claim if claim and _is_plain(claim) else gold
        if not isinstance(prediction, str) or prediction == gold:
            return await self._compare(prediction, gold)
        if not (is_prose(prediction) or "\n" in prediction):
            return await self._compare(prediction, gold)
        if _is_plain(prediction):  # its words are a unit or a month
            return await self._compare(prediction, gold)
        could_match = len(prediction) <= max(_LONGEST_SENTENCE, 2 * size(gold))
        if could_match and not _is_plain(gold) and (whole := await self._compare(prediction, gold)):
            return whole
        if (stated := _conclusion(prediction, gold)) is None:
            return Verdict("unequal", f"{show(prediction)!r} does not state {show(gold)!r}.")
        return await self._compare(stated, gold)

    async def _compare(self, prediction: Form, gold: Form) -> Verdict:
        return await compare(prediction, gold, self.tolerance, self.timeout)


def _is_plain(form: Form) -> bool:
    """Whether `form` is a date, or numbers with their units."""
    if not isinstance(form, str) or len(form) > _LONGEST_SENTENCE:
        return False
    text = tidy(form)
    return bool(read_date(text)) or all(map(read_quantity, text.split(" and ")))


def _conclusion(prose: str, gold: Form) -> str | None:
    """What unmarked prose ends on: a formula if the gold has digits, or else what "is"."""
    if isinstance(gold, str) and is_prose(gold) and not _is_plain(gold):
        return _predicate(prose)
    formula = last_formula(prose) if re.search(r"\d", str(gold)) else None
    return formula or _predicate(prose)


def _predicate(prose: str) -> str | None:
    sentence = re.split(r"\n|\. ", prose[-_LONGEST_SENTENCE:])[-1]
    found = _PREDICATE.search(sentence)
    return found[1] if found and not _DOUBT.search(sentence) else None


def _is_finite(number: Any) -> bool:
    return (
        isinstance(number, int | float) and not isinstance(number, bool) and math.isfinite(number)
    )
