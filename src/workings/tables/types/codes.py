"""Whether a column of figures holds codes or numbers."""

import re
from dataclasses import dataclass
from itertools import pairwise

from workings.tables import cells
from workings.tables.types import headings
from workings.tables.types.numbers import Numbers
from workings.tables.types.numerals import MEASURES, is_currency

_MOST_ROWS = 5_000  # searched for a numbering


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a column that could be either was taken for, why, and a cell that shows it."""

    is_code: bool
    why: str
    cell: str
    settled: bool = True
    warns: bool = False


def judge(name: str, found: Numbers, *, is_basic: bool) -> Verdict | None:
    """The verdict on a column, or None if nothing in it suggests codes."""
    if verdict := _padded(name, found, is_basic) or _telephones(found):
        return verdict
    if is_basic or any(shape.is_odd and shape.cells for shape in found.shapes):
        return None
    verdict = _exponents(name, found) or _lettered(name, found) or _months(found)
    return verdict or _dotted(name, found) or _accounts(name, found)


def is_numbering(name: str, found: Numbers) -> bool:
    """Whether a column numbers its rows, 1.1, 1.2, 2.1, so that its point is no decimal mark."""
    if any(each.unit or each.negative for each in found.numerals):
        return False
    if headings.names_numbering(name):
        return True
    steps = list(pairwise(_outline(found)))
    follows = [b in ((a[0], a[1] + 1), (a[0] + 1, 0), (a[0] + 1, 1)) for a, b in steps]
    return bool(steps) and all(follows)


def _padded(name: str, found: Numbers, is_basic: bool) -> Verdict | None:
    shape = next((s for s in found.shapes if s.numeral and s.numeral.padded), None)
    if not shape:
        return None
    numerals = found.numerals
    has_cents = all(2 in each.places.values() for each in numerals)
    signs = {each.signs for each in numerals}
    evidence = {
        "its name says so": headings.names_amount(name),
        "it has a currency": any(is_currency(each.unit) or each.side for each in numerals),
        "it has signs": bool(signs - {"#", "+#"}) or (signs == {"+#"} and has_cents),
        "it has cents": has_cents and (found.marks == {","} or len(numerals[0].digits) > 5),
    }
    is_named = headings.names_numbering(name)
    why = next((why for why, holds in evidence.items() if holds), None)
    if why and not is_named and not is_basic:
        return Verdict(False, f"despite leading zeros, as {why}", shape.text, settled=has_cents)
    has_fraction = any(any(each.places.values()) for each in numerals)
    return Verdict(True, "for its leading zeros", shape.text, settled=is_named or not has_fraction)


def _telephones(found: Numbers) -> Verdict | None:
    shapes = [shape for shape in found.shapes if shape.numeral]
    are_all = all(
        each.signs == "+#" and len(each.digits) > 7 and not any(each.places.values())
        for each in found.numerals
    )
    return Verdict(True, "as telephone numbers", shapes[0].text) if shapes and are_all else None


def _exponents(name: str, found: Numbers) -> Verdict | None:
    """7E10 among whole numbers. Programs write an exponent with a sign or a fraction."""
    texts = [shape.text for shape in found.shapes if shape.numeral]
    lettered = [text for text in texts if re.fullmatch(r"\d+[eE]\d+", text)]
    if not lettered or not all(text.isdigit() or text in lettered for text in texts):
        return None
    if headings.names_code(name):
        return Verdict(True, "as its name says so, though one has an E", lettered[0])
    if headings.names_amount(name):
        return Verdict(False, "with E as an exponent, as its name says so", lettered[0])
    is_code = len(set(map(len, texts))) == 1
    why = "as they have one length, though one has an E" if is_code else "with E as an exponent"
    return Verdict(is_code, why, lettered[0], warns=len(lettered) < len(texts), settled=False)


def _lettered(name: str, found: Numbers) -> Verdict | None:
    """12L under "seat" is not twelve litres."""
    for shape in found.shapes:
        unit = shape.numeral.unit if shape.numeral else ""
        if unit in MEASURES and unit.isalpha() and headings.names_code(name):
            return Verdict(True, "as its name says so, though one ends in a unit", shape.text)
    return None


def _months(found: Numbers) -> Verdict | None:
    """11.2025 and 12.2025, which as numbers would lose their order and 10.2020 its zero."""
    if {each.places.get(".") for each in found.numerals} != {4}:
        return None
    sample = cells.spread(found.column)
    if len(set(sample)) > 1 and all(
        re.fullmatch(r"(1[012]|\d)\.(199|20[0-3])\d", c) for c in sample
    ):
        return Verdict(True, "as they are months with their years", sample[0])
    return None


def _dotted(name: str, found: Numbers) -> Verdict | None:
    """3.10 beside 3.9, where a program would have written 3.1, or 3.90."""
    numerals = found.numerals
    if len({each.places.get(".") for each in numerals} - {0}) < 2 or not all(
        re.fullmatch(r"\d+(\.\d{1,3})?", shape.text) and type(shape.text) is not cells.Native
        for shape in found.shapes
        if shape.numeral
    ):
        return None
    is_named = headings.names_numbering(name)
    texts = cells.distinct(found.column if is_named else found.column[:_MOST_ROWS])[1]
    if not (zeroed := [text for text in texts if re.fullmatch(r"\d+\.\d+0", text)]):
        return None
    if is_named:
        return Verdict(True, "as its name says so and a last zero would be lost", zeroed[0])
    outline = _outline(found)
    twins = [text for text in zeroed if re.fullmatch(r"\d+\.[1-9]0", text) and text[:-1] in texts]
    if headings.names_amount(name):
        return None
    is_key = len(texts) == len(found.column)  # each row has its own
    pairs = set(outline)
    tenths = [first for first, second in outline if second == 10 and (first, 9) in pairs]
    is_ordered = outline in (sorted(outline), sorted(outline, reverse=True))
    if tenths and (is_ordered or (is_key and (tenths[0], 11) in pairs)):
        return Verdict(True, "as they count on from 9 to 10 after the point", f"{tenths[0]}.10")
    # Measurements would have had 3.05 or 3.47 among them.
    if outline and all(re.fullmatch(r"(\d+(\.[12]?\d)?)?", text) for text in texts):
        why = "as a last zero would be lost and the figures after the point are all small"
        return Verdict(True, why, zeroed[0], settled=False, warns=True)
    if not twins:
        return None
    return Verdict(False, "though two differ only by a last zero", twins[0], not is_key, is_key)


def _accounts(name: str, found: Numbers) -> Verdict | None:
    """4000.10 under "Account", which as a number would no longer match its own spelling."""
    texts = [shape.text for shape in found.shapes if shape.numeral]
    if found.two_ways or not headings.names_only_codes(name):
        return None
    if not all(re.fullmatch(r"\d+(\.\d+)?", t) and type(t) is not cells.Native for t in texts):
        return None
    if len({len(text.partition(".")[0]) for text in texts}) > 1:  # as amounts are
        return None
    pointed = [text for text in cells.spread(found.column) if re.search(r"\.\d*[1-9]", text)]
    return Verdict(True, "as its name says so", pointed[0]) if pointed else None


def _outline(found: Numbers) -> list[tuple[int, int]]:
    """The first cells as pairs of whole numbers, or nothing if one is not such a pair."""
    pairs = []
    for at in range(min(len(found.column), _MOST_ROWS)):
        if not (text := cells.text_at(found.column, at)):
            continue
        if not (parts := re.fullmatch(r"(\d{1,4})(?:\.(\d{1,3}))?", text)):
            return []
        pairs.append((int(parts[1]), int(parts[2] or 0)))
    return pairs
