"""An answer for a reader: money with its cents, pairs as a table, and digits in groups."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from workings.core.answers import Answer, Input
from workings.core.steps import Program
from workings.core.values import plain
from workings.formats.exactness import with_real_digits
from workings.formats.grid import Grid, is_tabular, names_an_identifier
from workings.formats.money import with_cents
from workings.formats.text import as_text, is_number

_FIGURE = re.compile(r"(-?)([1-9]\d{3,23})(\.\d+)?")


def as_shown(value: Any, programs: Iterable[Program], inputs: Sequence[Input]) -> Any:
    """A value with the digits that its programs call for: cents, and those that are no noise."""
    programs = list(programs)
    value = with_cents(value, programs, inputs)
    return value if inputs else with_real_digits(value, programs)


def answer_text(value: Any, programs: Iterable[Program], inputs: Sequence[Input]) -> str:
    """`Answer.text` for a value. `programs` are those that gave it, earlier cells first."""
    return as_text(as_shown(value, programs, inputs))


def value_with_cents(answer: Answer) -> Any:
    """An answer's value, with each amount of money as a Decimal of two places."""
    programs = (each.program for each in (*answer.earlier, *answer.derivation))
    return as_shown(answer.candidate, programs, answer.inputs)


def displayed(answer: Answer) -> Any:
    """An answer's value for a page or a terminal: with cents, and as tables where it fits one."""
    return with_tables(value_with_cents(answer))


def with_tables(value: Any) -> Any:
    """A dict of numbers or a list of pairs as a `Grid`, also where a dict holds one."""
    value = _as_table(plain(value))
    return {k: _as_table(part) for k, part in value.items()} if type(value) is dict else value


def _as_table(value: Any) -> Any:
    if not isinstance(value, dict | list) or len(value) < 2 or is_tabular(value):
        return value
    if isinstance(value, list):
        widths = {len(row) if isinstance(row, list | tuple) else 0 for row in value}
        if len(widths) > 1 or (width := widths.pop()) < 2 or not all(map(_is_flat, value)):
            return value
        header = ["", "value"] if width == 2 else [f"column_{n + 1}" for n in range(width)]
        return Grid(header, [list(row) for row in value])
    items = list(value.values())
    if any(map(is_number, items)) and all(item is None or is_number(item) for item in items):
        return Grid(["", "value"], [list(pair) for pair in value.items()])
    if all(type(item) is dict and item and item.keys() == items[0].keys() for item in items):
        rows = [[key, *(item[name] for name in items[0])] for key, item in value.items()]
        return Grid(["", *items[0]], rows) if all(map(_is_flat, rows)) else value
    return value


def _is_flat(row: Iterable[Any]) -> bool:
    return not any(isinstance(cell, list | tuple | dict) or is_tabular(cell) for cell in row)


def reads_in_groups(label: Any, cells: Iterable[Any]) -> bool:
    """Whether these numbers are quantities to group, and not years or identifiers.

    `label` is their column's name, or the question that a lone number answers.
    """
    numbers = [cell for cell in cells if is_number(cell)]
    whole = [
        isinstance(cell, int) or (isinstance(cell, float) and cell.is_integer()) for cell in numbers
    ]
    if all(whole) and (label == "" or names_an_identifier(label)):
        return False
    figures = (_FIGURE.fullmatch(as_text(number)) for number in numbers)
    return any(figure and (len(figure[2]) > 4 or figure[3]) for figure in figures)


def grouped(text: str) -> str:
    """A number's text with commas between its thousands. Any other text stays as it is."""
    figure = _FIGURE.fullmatch(text)
    return f"{figure[1]}{int(figure[2]):,}{figure[3] or ''}" if figure else text


def grouped_columns(grid: Grid, most_rows: int) -> list[bool]:
    """Which columns of a table's first rows read better in groups. None has any text in it."""
    columns = Grid(grid.header, grid.rows[:most_rows]).columns()
    return [
        not any(isinstance(cell, str) for cell in cells) and reads_in_groups(name, cells)
        for name, cells in zip(grid.header, columns, strict=True)
    ]
