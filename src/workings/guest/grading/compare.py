"""Comparing two answers part by part. Formulas are handed to an `Algebra`, if there is one."""

import re
from collections.abc import Sequence
from typing import Protocol

from .moments import read_date, read_time
from .notation import squeezed, words
from .quantities import read_proportion, read_quantity, same_quantity
from .shapes import Group, Named, Shape, outline

_FAST_COMPARISONS = 400
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MATH_WORDS = re.compile(r"sqrt|pi\b|sin|cos|tan|log|exp|abs|factorial|\b[a-z]?(?:abc|xyz)")
# "(a) [0, 1]" picks option a, unless a second option follows or it goes on as a formula.
_SMALL_OPTION = re.compile(
    r"\(?([a-h])\)(?: (?![-+*^/] |\\(?:cdot|times))|(?=\[))(?!.*\b[a-h]\)).+"
)
_BARE = re.compile(r"\(?([A-Ha-h])\)?")
_CONDITION = re.compile(
    r"[ ,;(]+(?:(?:for (?:all|any|some|every|each)|for(?= [a-z]\b)|where|with(?= [a-z]\b)"
    r"|\\forall) .*|[a-z] ?\\in ?(?:\\mathbb ?\{?[A-Z]\}?|[ZNR])\)?)$"
)


class NeedsAlgebra(Exception):
    """Text work alone can't decide."""


class Algebra(Protocol):
    """What only the sandbox may do."""

    def same_formula(self, prediction: str, gold: str) -> bool: ...

    def same_region(self, prediction: Shape, gold: Shape) -> bool: ...


class Comparer:
    """Decides one pair of answers.

    Without an `algebra` its work is bounded, and it raises `NeedsAlgebra` where that is not enough.
    """

    def __init__(self, tolerance: float | None, algebra: Algebra | None = None) -> None:
        self._tolerance = tolerance
        self._algebra = algebra
        self._comparisons = 0

    def same(self, prediction: Shape, gold: Shape) -> bool:
        """Whether two tidied answers are equal."""
        if isinstance(prediction, str) and isinstance(gold, str):
            if (decided := self._plain(prediction, gold)) is not None:
                return decided
            prediction, gold = _without_conditions(prediction, gold)
            # Accounts write a negative amount in brackets.
            if re.fullmatch(r"\(\d[\d,.]*%?\)(?: ?%| \w+)?", gold):
                amount = gold.replace("(", "").replace(")", "")
                if self._plain(prediction, f"-{amount}") or self._plain(prediction, amount):
                    return True
        return self._shapes(outline(prediction), outline(gold))

    def _shapes(self, prediction: Shape, gold: Shape) -> bool:
        self._comparisons += 1
        if self._algebra is None and self._comparisons > _FAST_COMPARISONS:
            raise NeedsAlgebra
        if prediction == gold:
            return True
        if isinstance(prediction, Named) or isinstance(gold, Named):
            return self._named(prediction, gold)
        if isinstance(prediction, str) and isinstance(gold, str):
            decided = self._plain(prediction, gold)
            return self._needed().same_formula(prediction, gold) if decided is None else decided
        ours, theirs = _as_group(prediction), _as_group(gold)
        if ours and theirs and self._groups(ours, theirs):
            return True
        if _is_region(prediction) or _is_region(gold):
            return self._needed().same_region(prediction, gold)
        return False

    def _plain(self, prediction: str, gold: str) -> bool | None:
        """Decide two texts if both are of one simple kind."""
        if squeezed(prediction) == squeezed(gold):
            return True
        for read in (read_date, read_time, read_proportion, _read_truth, _read_letter):
            if (ours := read(prediction)) is not None and (theirs := read(gold)) is not None:
                return ours == theirs
        for option, letter in ((prediction, gold), (gold, prediction)):
            if (named := _SMALL_OPTION.fullmatch(option)) and (bare := _BARE.fullmatch(letter)):
                return named[1] == bare[1].lower()
        our_quantity, their_quantity = read_quantity(prediction), read_quantity(gold)
        if our_quantity and their_quantity:
            return same_quantity(our_quantity, their_quantity, self._tolerance)
        if (our_quantity and _is_no_number(gold)) or (their_quantity and _is_no_number(prediction)):
            return False
        our_words, their_words = words(prediction), words(gold)
        if our_words and our_words == their_words:
            return True
        if _is_short_words(prediction) and _is_short_words(gold):
            return prediction.lower() == gold.lower()
        if (truth := _read_truth(gold)) is not None:
            return _read_truth(re.split("[,.!]", prediction)[0]) is truth  # "Yes, it is."
        return False if _is_phrase(prediction) and _is_phrase(gold) else None

    def _named(self, prediction: Shape, gold: Shape) -> bool:
        if isinstance(prediction, Named) and isinstance(gold, Named):
            value = _in_terms_of(prediction, gold.name)
            if _names_agree(prediction.name, gold.name) and self._shapes(value, gold.value):
                return True
            if not re.search("[A-Za-z]", f"{prediction.value}{gold.value}"):
                return False
        elif not _is_equation(prediction) and not _is_equation(gold):
            return self._shapes(_unnamed(prediction), _unnamed(gold))
        ours, theirs = _as_equation(prediction), _as_equation(gold)
        return bool(ours and theirs and self._needed().same_formula(ours, theirs))

    def _groups(self, prediction: Group, gold: Group) -> bool:
        ours, theirs = prediction.items, gold.items
        kinds = {prediction.kind, gold.kind}
        if kinds == {"{}"} and len(ours) != len(theirs):
            ours, theirs = tuple(dict.fromkeys(ours)), tuple(dict.fromkeys(theirs))
        if len(ours) != len(theirs):
            return False
        if kinds == {"union"} or kinds <= {"", "{}"} or not ours:
            return self._in_any_order(ours, theirs)
        if "union" in kinds or (len(kinds) > 1 and kinds & {"(]", "[)"}):
            return self._at_infinity(prediction, gold)
        if kinds == {"()", "[]"} and len(ours) == 2 and not _descends(gold):
            return self._at_infinity(prediction, gold)
        if gold.kind in ("", "{}") and prediction.kind in ("list", "[]"):
            return self._in_any_order(ours, theirs)
        if prediction.kind == "{}" and not all(isinstance(item, Named) for item in ours):
            return gold.kind == "list" and self._in_any_order(ours, theirs)
        return all(map(self._shapes, ours, theirs))

    def _at_infinity(self, prediction: Group, gold: Group) -> bool:
        """Intervals with different brackets are equal only where the bracket is at infinity."""
        return all(
            len(prediction.kind) == len(gold.kind) == len(gold.items) == 2
            and (prediction.kind[end] == gold.kind[end] or "infty" in str(gold.items[end]))
            and self._shapes(prediction.items[end], gold.items[end])
            for end in (0, 1)
        )

    def _in_any_order(self, ours: Sequence[Shape], theirs: Sequence[Shape]) -> bool:
        unmatched = list(theirs)
        for item in ours:
            if item in unmatched:
                unmatched.remove(item)
            elif (twin := next((x for x in unmatched if self._shapes(item, x)), None)) is not None:
                unmatched.remove(twin)
            else:
                return False
        return True

    def _needed(self) -> Algebra:
        if self._algebra is None:
            raise NeedsAlgebra
        return self._algebra


def _read_truth(text: str) -> bool | None:
    return _TRUTHS.get(text.lower())


def _read_letter(text: str) -> str | None:
    """Read an option's letter, alone or before the option's text."""
    found = re.fullmatch(
        r"(?:(?:[Oo]ption|[Cc]hoice) )?(?:\(?([A-Za-z])\)?|\(?([A-Z])[).] ?(?![-+*^/(]).*)", text
    )
    if not found or re.search(r"\b[A-Z]\)|\bor\b", text[4:] if found[2] else ""):
        return None
    return (found[1] or found[2]).upper()


def _is_no_number(text: str) -> bool:
    is_letter = _read_letter(text) not in (None, "E")  # e is a number
    return is_letter or _read_truth(text) is not None or bool(read_date(text)) or _is_phrase(text)


def _is_phrase(text: str) -> bool:
    """Whether `text` is words alone, and neither a list nor a name for a set."""
    return bool(
        re.fullmatch(r"[^\W\d_]{3}(?:[^\W\d_]|[ '.])*", text)
        and not _MATH_WORDS.fullmatch(text)
        and not re.fullmatch("[A-Z]{3,4}", text)
        and outline(text) == text
    )


def _is_short_words(text: str) -> bool:
    """Whether `text` is like `ho hi`, which algebra would take for a product in any order."""
    spaced = re.fullmatch(r"[a-z]+( [a-z]+){2,}|[a-z]{2,} [a-z]{2,}", text, re.IGNORECASE)
    return bool(spaced) and not _MATH_WORDS.search(text) and outline(text) == text


def _without_conditions(prediction: str, gold: str) -> tuple[str, str]:
    """Drop a closing "for all x", unless both have one that sets a bound."""
    ours, theirs = _CONDITION.search(prediction), _CONDITION.search(gold)
    if ours and theirs:
        bounds = [re.findall(r"[<>]=?|\\ne|\d+", found[0]) for found in (ours, theirs)]
        if all(bounds) and bounds[0] != bounds[1]:
            return prediction, gold
    return _CONDITION.sub("", prediction), _CONDITION.sub("", gold)


def _as_group(shape: str | Group) -> Group | None:
    """Against a list, "200,100" is two numbers and "ABD" is three options."""
    if isinstance(shape, Group):
        return shape
    if re.fullmatch(r"-?\d+(?:,[1-9]\d\d)+", shape):
        return Group("", tuple(shape.split(",")))
    return Group("", tuple(shape)) if re.fullmatch("[A-F]{2,5}", shape) else None


def _is_region(shape: Shape) -> bool:
    if isinstance(shape, Group):
        return shape.kind == "union" or (shape.kind == "" and any(map(_is_region, shape.items)))
    return isinstance(shape, str) and bool(
        re.search(r"[<>]|\\ne\b|\\setminus|\\cap|\\\} ?-|bb\{R", shape)
    )


def _is_equation(shape: Shape) -> bool:
    """Whether `shape` is an equation with an unknown on its left, unlike "2 + 3 = 5"."""
    if not isinstance(shape, str) or "=" not in shape or _is_region(shape):
        return False
    return bool(re.search(r"[a-zA-Z]", re.sub(r"\\[a-z]+", "", shape)))


def _as_equation(shape: Shape) -> str | None:
    if isinstance(shape, Named):
        is_formula = isinstance(shape.value, str) and not read_quantity(shape.value)
        return f"{shape.name} = {shape.value}" if is_formula or len(shape.name) < 3 else None
    return shape if isinstance(shape, str) else None


def _unnamed(shape: Shape) -> Shape:
    return shape.value if isinstance(shape, Named) else shape


def _names_agree(ours: str, theirs: str) -> bool:
    """Two variables, or two labels, must be the same; a label may stand for a variable."""
    ours, theirs = (re.sub(r"\\angle|[\\{} _]", "", name).lower() for name in (ours, theirs))
    if (len(ours) > 3 and ours.isalpha()) != (len(theirs) > 3 and theirs.isalpha()):
        return True
    if "(" in ours + theirs and not re.search(r"\(\d", ours + theirs):
        return ours[:1] == theirs[:1] or "y" in (ours, theirs)
    return ours == theirs or ours == theirs.rstrip("0123456789") or ours[:-1] == theirs


def _in_terms_of(answer: Named, name: str) -> Shape:
    """Rename the argument, so that f(n) = n + 1 can be compared with f(x) = x + 1."""
    ours, theirs = (re.search(r"\(([a-z])\)", each) for each in (answer.name, name))
    if not (ours and theirs and isinstance(answer.value, str)):
        return answer.value
    return re.sub(rf"(?<![\\a-z]){ours[1]}(?![a-z])", theirs[1], answer.value)


def _descends(pair: Group) -> bool:
    """Whether two numbers are in the wrong order to be an interval."""
    low, high = (read_quantity(item) if isinstance(item, str) else None for item in pair.items)
    return bool(low and high and low.number.value >= high.number.value)
