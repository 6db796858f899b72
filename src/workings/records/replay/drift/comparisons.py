"""What a program compares its data with: the form that is common to all languages."""

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

How: TypeAlias = Literal["equal", "lookup", "start", "end", "within", "range", "mention"]
PATTERNS = ("start", "end", "within")

_QUOTED = re.compile(r"""'([^'\n]{1,200})'|"([^"\n]{1,200})\"""")


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """A test against values that the program writes out.

    Attributes:
        how: A `lookup` gives each value its own result. A `mention` is any other literal.
        values: As text. A `range` has its first and last, of which one may be empty.
        subject: The columns, functions and formats that the tested thing is made of, in lower case.
        negated: Whether it picks the rows that do not match.
        strict: Whether each end of a `range` is itself outside it.
    """

    how: How
    values: tuple[str, ...]
    subject: frozenset[str] = frozenset()
    negated: bool = False
    strict: tuple[bool, bool] = (False, False)


def bound(value: str, subject: frozenset[str], *, is_low: bool, is_strict: bool) -> Comparison:
    """A range with one end."""
    values = (value, "") if is_low else ("", value)
    return Comparison(how="range", values=values, subject=subject, strict=(is_strict, is_strict))


def with_bounds_paired(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Join `day >= a` and a following `day < b` into one range."""
    paired: list[Comparison] = []
    waiting: dict[frozenset[str], int] = {}
    for each in comparisons:
        if each.how == "range" and not all(each.values):
            at = waiting.pop(each.subject, None)
            if at is not None and bool(paired[at].values[0]) != bool(each.values[0]):
                low, high = (each, paired[at]) if each.values[0] else (paired[at], each)
                ends = low.values[0], high.values[1]
                strict = low.strict[0], high.strict[1]
                paired[at] = dataclasses.replace(low, values=ends, strict=strict)
                continue
            waiting[each.subject] = len(paired)
        paired.append(each)
    return paired


def pattern(text: str, how: How, subject: frozenset[str], *, negated: bool) -> Comparison:
    """The plain words of a regular expression, which is never run here."""
    parts = re.sub(r"\(\?[a-z]+\)|\(\?:|\\b|[()]|\.\*", "", text).split("|")
    if all(part.startswith("^") for part in parts):
        how = "start"
    words = (re.sub(r"\\(\W)", r"\1", part.strip("^$")) for part in parts)
    plain = tuple(word for word in words if word and not re.search(r"[\\\[{*+?]", word))
    return Comparison(how=how, values=plain, subject=subject, negated=negated)


def mentions_in(code: str) -> list[Comparison]:
    """All that can be told of a program that is not parsed: its quoted texts."""
    texts = dict.fromkeys(single or double for single, double in _QUOTED.findall(code))
    return [Comparison(how="mention", values=(text,)) for text in texts]
