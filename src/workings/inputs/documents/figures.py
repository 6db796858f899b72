"""Whether a program's numbers come from a document."""

import re

_IN_CODE = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?")
_IN_TEXT = re.compile(r"\d+(?:[.,'’]\d+)*")
_ORDINARY = {"", "1", "2"}  # the digits of 0, 1, 2, 100 and the like


def takes_figures_from(text: str, code: str, question: str) -> bool:
    """Whether the text has most of those numbers in the code that the question doesn't give."""
    asked, written = (set(map(_digits, _IN_TEXT.findall(each))) for each in (question, text))
    used = {n for n in _IN_CODE.findall(code) if _digits(n) not in asked | _ORDINARY}
    found = [n for n in used if {_digits(n), _digits(n.removeprefix("1."))} & written]
    return 2 * len(found) > len(used)


def _digits(number: str) -> str:
    """The same for 1,250.00 and 1250, and for 7.5 per cent and 0.075."""
    return re.sub(r"\D", "", number).strip("0")
