"""Putting a value into a sentence, such as `The total is ${answer:,.2f}`."""

import decimal
import re
import string
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workings.core.errors import UsageError
from workings.core.text import excerpt
from workings.core.values import Symbolic, plain
from workings.formats.text import as_text, is_number

_FIELD = re.compile(r"(\w+)((?:\[[^\[\]]+\])*)")
_MOST_FIELDS = 100
_EXAMPLE = "Write it like 'The total is {answer:,.2f}', and a brace itself as '{{'."


def check_template(template: str) -> None:
    """Refuse a template that no value could fill, before any work is spent on the value."""
    try:
        fields = [part for part in string.Formatter().parse(template) if part[1] is not None]
    except (ValueError, TypeError) as error:
        raise UsageError(f"The template is broken: {error}. {_EXAMPLE}") from None
    if not fields:
        raise UsageError(f"The template has no place for the value. {_EXAMPLE}")
    if len(fields) > _MOST_FIELDS:
        raise UsageError(f"A template can show {_MOST_FIELDS} values at most. Use fewer.")
    for _, field, spec, conversion in fields:
        if conversion or not _FIELD.fullmatch(field or "") or re.search(r"\d{4}|\{", spec or ""):
            raise UsageError(f"The template can't have '{{{field}…}}'. {_EXAMPLE}")


def fill_template(template: str, value: Any) -> str:
    """Fill `{answer}`, `{answer[0]}`, `{answer[key]}` and, for a mapping, `{key}`.

    Numbers are rounded as decimals, halves away from zero, so 2.675 shows as 2.68.

    Raises:
        UsageError: The template is broken, or does not fit this value.
    """
    check_template(template)
    value = plain(value)
    pieces = []
    for literal, field, spec, _ in string.Formatter().parse(template):
        pieces.append(literal)
        if field is None:
            continue
        try:
            pieces.append(_formatted(_look_up(field, value), spec or ""))
        except (LookupError, TypeError, ValueError, ArithmeticError):
            raise UsageError(
                f"The template's '{{{field}{':' if spec else ''}{spec}}}' does not fit the value "
                f"{excerpt(as_text(value), 200)}."
            ) from None
    return "".join(pieces)


def _look_up(field: str, value: Any) -> Any:
    name, *keys = re.findall(r"[^\[\]]+", field)
    for key in keys if name == "answer" else [name, *keys]:
        by_position = key.lstrip("-").isdigit() and not (isinstance(value, dict) and key in value)
        value = value[int(key) if by_position else key.strip("'\"")]
    return value


def _formatted(value: Any, spec: str) -> str:
    if not spec:
        return as_text(value)
    if isinstance(value, Symbolic):
        value = float(value)
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value) and spec[-1] in ",fd%":
        value = Decimal(value)
    if not is_number(value) or spec[-1] in "bcoxX":
        return format(value, spec)
    with decimal.localcontext(prec=1000, rounding=decimal.ROUND_HALF_UP):
        if isinstance(value, Fraction):
            number = Decimal(value.numerator) / value.denominator
        else:
            number = Decimal(as_text(value, all_digits=bool(re.search(r"\.\d\d", spec))))
        if spec.endswith("d") and number == number.to_integral_value():
            spec = f"{spec[:-1]}.0f"
        return format(number, spec)
