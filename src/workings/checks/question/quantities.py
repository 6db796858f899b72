"""Find the quantities in a question, in digits or in words."""

import re
from dataclasses import dataclass
from typing import Literal

from workings.checks.analysis.terms import close
from workings.checks.question.units import MONTHS, UNITS, Unit, conversion_factors
from workings.checks.question.words import split, stem, stems

Form = Literal["digits", "word", "percent", "fraction", "multiple", "label"]

_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_SMALL = _COUNTING.split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_CARDINALS = {word: n for n, word in enumerate(_SMALL)} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS)
}
_SCALES = {"hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12}
_MULTIPLES = {"twice": 2, "doubl": 2, "thrice": 3, "tripl": 3, "quadrupl": 4, "dozen": 12}
_GLYPHS = {"½": (1, 2), "⅓": (1, 3), "⅔": (2, 3), "¼": (1, 4), "¾": (3, 4), "⅛": (1, 8)}

_CARDINAL = rf"(?:{'|'.join([*_CARDINALS, *_SCALES])})\b"
_DIGITS = (
    r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,3}(?: 000){1,3}\b|\d{1,40})(?:\.\d{1,40})?|\.\d{1,40}"
)
_QUANTITY = re.compile(
    rf"""(?P<clock>\b\d{{1,4}}[-/]\d\d?[-/]\d{{1,4}}\b|\b\d\d?:\d\d\b)
    |(?:(?P<whole>\b\d{{1,9}})[ ](?:and[ ])?)?
        (?:(?P<top>\b\d{{1,9}})/(?P<bottom>[1-9]\d{{0,8}})(?![\d,]\d)|(?P<glyph>[{"".join(_GLYPHS)}]))
    |\b(?:(?P<units>{"|".join(_SMALL[1:])}|\d{{1,9}})[- ]and[- ](?=a[- ]half))?
        (?:(?P<parts>an?|{"|".join(_SMALL[1:10])})[- ](?P<part>{"|".join(_PARTS)})s?
        |half|halved|halfway)\b
    |\b(?P<multiple>twice|thrice|dozens?|(?:doubl|tripl|quadrupl)(?:e[sd]?|ing))\b
    |(?:(?P<digits>{_DIGITS})(?P<power>e[-+]?\d\d?\b)?(?:[ ]?(?P<scale>{"|".join(_SCALES)}|k)\b)?
        |\b(?P<words>{_CARDINAL}(?:(?:[- ]|(?<=hundred)[ ]and[ ]){_CARDINAL}){{0,8}}))
        (?P<percent>[ ]?\\?%|[- ]per[ ]?cent\b)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LABEL_BEFORE = re.compile(
    r"([A-Za-z_^#{]|[A-Z]-|\b(?i:grade|room|route|chapter|number|no\.|level|class|page|size) "
    r"|(?<!\ba )(?<!per )(?<!each )(?<!every )\b(?i:days?|weeks?|year) "
    rf"|\b({MONTHS})\.? )$"
)
_LABEL_AFTER = re.compile(
    r"(st|nd|rd|th|d)\b| ?([ap]\.?m\b|o'clock)|[- ](decimal|significant|digit|d\b)", re.IGNORECASE
)
_CURRENCIES = ("$", "€", "£")
_MONEY_AFTER = re.compile(r"[$€£]| ?(dollars?|euros?|bucks|USD|EUR)\b")
_CELSIUS = re.compile(r" ?(° ?|degrees? )C")
_BOUND = re.compile(r"\b(than|least|most|exactly) $")
_NAME = re.compile(r"\b[A-Z][a-z]+")
_AFTER_SHARE = re.compile(
    r"\s*$| (of|as|the|that|more|less|off|is|are|was|were|to|on|in|for|\w+ed)\b"
)
_CLAUSE_END = re.compile(r"[.?!;,:](?:\s|$)|\n|\b(?:and|but|while|if|then|who|which|how)\b", re.I)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number that a question states.

    Attributes:
        number: Its value; 0.2 for `20%`.
        form: How it is written. A `label` names something, as a date or an ordinal does.
        spellings: The numbers that a program may write for it; 20, 0.2, 0.8 or 1.2 for `20%`.
        before: The words of its clause before it, back to the quantity before.
        after: The words of its clause after it, up to the next quantity.
        subject: The last name before it in its sentence, if there is one.
    """

    text: str
    start: int
    number: float
    form: Form
    spellings: tuple[float, ...]
    before: str
    after: str
    subject: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def clause(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def is_factor(self) -> bool:
        """Whether it scales another quantity, as `half`, `5%` and `three times` do."""
        is_times = self.after.startswith(" times") and not _BOUND.search(self.before)
        return self.form in ("percent", "fraction", "multiple") or is_times

    @property
    def is_money(self) -> bool:
        return self.before.rstrip().endswith(_CURRENCIES) or bool(_MONEY_AFTER.match(self.after))

    @property
    def noun(self) -> str:
        """The stem of what it counts or measures; `$` for money."""
        words = [word for word in split(self.after)[:4] if stems(word) - {"mor", "fewer", "les"}]
        plural = next((word for word in words if word.endswith("s")), words[0] if words else "")
        return "$" if self.is_money else stem(plural)

    @property
    def unit(self) -> Unit | None:
        """The unit that is written with it."""
        words = split(self.after)
        return UNITS.get("dollars" if self.is_money else words[0] if words else "")

    @property
    def phrase(self) -> str:
        """The quantity with a few of its words, to quote in a message."""
        symbol = self.before.rstrip()[-1:] if self.before.rstrip().endswith(_CURRENCIES) else ""
        words = f"{symbol}{self.text}{self.after}".rstrip("".join(_CURRENCIES)).split()[:4]
        while len(words) > 1 and not stems(words[-1]):
            words.pop()
        return " ".join(words)

    @property
    def in_other_units(self) -> tuple[float, ...]:
        """Its number in the other units that a program may work in: 0.005 for "5 mA"."""
        if _CELSIUS.match(self.after):
            return (self.number + 273, self.number + 273.15, 273.15 - self.number)
        return tuple(self.number * factor for factor in conversion_factors(self.after))

    def is_spelled(self, number: float) -> bool:
        """Whether a program's literal may stand for it."""
        return any(close(number, each) for each in self.spellings)


def find_quantities(text: str) -> list[Quantity]:
    """Every quantity in a text, in order."""
    found = list(_QUANTITY.finditer(text))
    ends = [0, *(each.end() for each in found)]
    starts = [*(each.start() for each in found[1:]), len(text)]
    quantities = []
    for each, left, right in zip(found, ends, starts, strict=False):
        before, after = text[left : each.start()][-120:], text[each.end() : right][:120]
        number, form, others = _read(each)
        if _is_label(each[0], form, before, after):
            form = "label"
        before, after = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
        sentence = re.split(r"[.?!] ", text[max(0, each.start() - 200) : each.start()])[-1]
        names = [name for name in _NAME.findall(sentence) if stems(name)] or [""]
        subject = names[-1] if before.strip() else names[0]  # "Ann has ... and 3 more than Bob"
        spellings = (number, *others, *([number / 100] if after.startswith(" cent") else []))
        quantities.append(
            Quantity(each[0], each.start(), number, form, spellings, before, after, subject)
        )
    return quantities


def numbers_in(text: str) -> set[float]:
    """Every number that a program may write for a quantity in a text."""
    distinct = {each[0]: each for each in _QUANTITY.finditer(text)}
    readings = map(_read, distinct.values())
    return {each for number, _, others in readings for each in (number, *others)}


def _read(found: re.Match[str]) -> tuple[float, Form, tuple[float, ...]]:
    if found["clock"]:
        first, *rest = (float(part) for part in re.findall(r"\d+", found[0]))
        return first, "label", (*rest, first + 12, first + rest[0] / 60, rest[0] / 60)
    if found["multiple"]:
        times = next(n for word, n in _MULTIPLES.items() if found[0].casefold().startswith(word))
        return times, "multiple", (1 / times,)
    if found["digits"] or found["words"]:
        written = _spelled(found["words"] or "")
        if found["digits"]:
            written = float(re.sub("[, ]", "", found["digits"]) + (found["power"] or ""))
        if found["percent"]:
            share = written / 100
            return share, "percent", (written, *_around(share), abs(100 - written), 100 + written)
        scale = _SCALES.get(found["scale"].lower(), 1e3) if found["scale"] else 1
        return written * scale, "digits" if found["digits"] else "word", (written,)
    if found["top"]:
        top, bottom = int(found["top"]), int(found["bottom"])
    elif found["glyph"]:
        top, bottom = _GLYPHS[found["glyph"]]
    else:
        top = _CARDINALS.get((found["parts"] or "").lower(), 1)
        bottom = _PARTS.get((found["part"] or "").lower(), 2)
    share, whole = top / bottom, int(found["whole"] or 0) or _count(found["units"] or "")
    others = (bottom, share, *_around(share), round(share, 2), round(share, 3))
    return whole + share, "fraction", (*others, *(n for n in (whole, top) if n > 1))


def _count(text: str) -> float:
    return int(text) if text.isdecimal() else _spelled(text)


def _around(share: float) -> tuple[float, ...]:
    """What is left after a share, what there is with it, and the divisor that takes it."""
    return (abs(1 - share), 1 + share, *([1 / share] if share else []))


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"[a-z]+", words.lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _CARDINALS.get(word, 0)
    return total + group


def _is_label(text: str, form: Form, before: str, after: str) -> bool:
    if form == "fraction":  # "the second half", "a third friend"
        is_ordinal = re.fullmatch(r"an? \w+(d|th)", text, re.I) and not _AFTER_SHARE.match(after)
        return bool(is_ordinal or re.search(r"\b(first|second|last) $", before))
    if text.lower() in ("double", "triple"):  # "a double room"
        return after.startswith("-") or bool(re.search(r"(\b(an?|per|each)|^) $", before))
    if form not in ("digits", "word"):
        return False
    is_year = re.fullmatch(r"(19|20)\d\d", text) and re.search(
        r"\b(in|of|since|from|to|by|for|and|until|between|fy|the) $", before, re.IGNORECASE
    )
    return bool(is_year or _LABEL_BEFORE.search(before[-16:]) or _LABEL_AFTER.match(after))
