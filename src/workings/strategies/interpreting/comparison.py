"""Whether a provider's output shows what we got. Its libraries may print in another way."""

import bisect
import re
from decimal import Decimal
from typing import Any

from workings.core.runs import Run
from workings.formats import as_text, is_tabular

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?"
_TOKEN = re.compile(rf"({_NUMBER})|[^\W\d]+")
_PRINTING_STYLE = re.compile(
    r"\b(np\.\w+|Decimal)(?=\()|(dtype|Length): \w+(\[.{0,40}?\])?|\[\d+ rows x \d+ columns\]"
)
_FLOAT_NOISE = Decimal("1e-12")


def shows(output: str, run: Run) -> bool:
    """Whether the provider's output has what this run printed, or else its value.

    It may have more, such as a warning.
    """
    ours = run.stdout.strip() or as_text(run.value)
    theirs = iter(map(_tokens, output.splitlines()))
    lines = filter(None, map(_tokens, ours.splitlines()))
    if all(any(_are_same(line, other) for other in theirs) for line in lines):
        return True
    # A wide or long table is wrapped and cut to suit each side's settings.
    is_laid_out = is_tabular(run.value) and ("..." in output or "\\\n" in output or not run.stdout)
    return is_laid_out and has_figures(output, f"{ours}\n{_in_full(run.value)}")


def has_figures(said: str, known: str) -> bool:
    """Whether `said` has figures, and each is one of `known` to as many places as it shows."""
    figures, ours = _figures(said), sorted(_figures(known))

    def is_known(figure: Decimal) -> bool:
        half = Decimal((0, (5,), int(figure.as_tuple().exponent) - 1))
        at = bisect.bisect_left(ours, figure)
        return any(abs(near - figure) <= half for near in ours[max(at - 1, 0) : at + 1])

    return bool(figures) and all(map(is_known, figures))


def _in_full(table: Any) -> str:
    return str(table.to_csv(sep=" ")) if hasattr(table, "to_csv") else as_text(table)


def _figures(text: str) -> list[Decimal]:
    return [token for token in _tokens(text) if isinstance(token, Decimal)]


def _tokens(text: str) -> list[Decimal | str]:
    found = _TOKEN.finditer(_PRINTING_STYLE.sub("", text))
    return [Decimal(each[1]) if each[1] else each[0] for each in found]


def _are_same(ours: list[Decimal | str], theirs: list[Decimal | str]) -> bool:
    return len(ours) == len(theirs) and all(map(_is_same, ours, theirs))


def _is_same(one: Decimal | str, other: Decimal | str) -> bool:
    """Whole numbers must match in every digit. Floats may differ in their last."""
    if isinstance(one, str) or isinstance(other, str) or one.as_tuple().exponent == 0:
        return one == other
    return abs(one - other) <= abs(one) * _FLOAT_NOISE
