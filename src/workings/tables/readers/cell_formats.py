"""What a spreadsheet's number format says of the number: its unit, its side, its leading zeros."""

import re
from dataclasses import dataclass

from workings.tables.types.numerals import MEASURES, is_currency, side_of

# A bracketed currency, other brackets, padding, a quoted text, an escaped or a bare sign.
_LITERAL = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|\\(.)|([$\x80-\uffff])')


@dataclass(frozen=True, slots=True)
class CellFormat:
    """`width` is how many figures a format of zeros shows; `side` is a mark such as "Dr"."""

    unit: str = ""
    side: str = ""
    width: int = 0


Formats = dict[tuple[int, int], CellFormat]  # by row and column


def parse_format(code: str) -> CellFormat | None:
    """The meaning of a format such as `[$€-407]#,##0.00`, if it has any beyond its looks."""
    if re.fullmatch("0{2,30}", code):
        return CellFormat(width=len(code))
    positive, *others = code.split(";")
    text = "".join(map("".join, _LITERAL.findall(positive))).strip(" \xa0()+-")
    if is_currency(text) or (text in MEASURES and text != "%"):
        return CellFormat(unit=text)
    # With several sections, the mark only spells out the number's own sign.
    return CellFormat(side=text) if len(text) > 1 and side_of(text) and not others else None
