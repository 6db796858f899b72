"""From a header's rows to one name for each column, with the decisions behind it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from workings.tables.cells import GUARDED, Row
from workings.tables.layout.header import Head, could_be_data, is_units
from workings.tables.layout.patterns import Line, Pattern
from workings.tables.options import Options
from workings.tables.table import Account, listed

_UNITS = re.compile(r"(?:units?|einheit|unité|unidad|unità|eenheid):?", re.IGNORECASE)


def names_of(head: Head, options: Options, account: Account) -> tuple[list[str], dict[int, str]]:
    """Each column's name, or "" for one that has none, and the units that the header gives."""
    header, pattern, width = head.rows, head.pattern, head.width
    levels = [[_name(row.cell(at), options) for at in range(width)] for row in header]
    units = _tell_details(head, account)
    if len(levels) > 1 and not head.join_all:
        if all(cell.startswith('{"') for cell in header[-1].filled):
            place = account.set_aside([Row(header[-1].number, header[-1].cells)])
            account.note(f"Left out the row of JSON under the names, at {place}")
            header, levels = header[:-1], levels[:-1]
        if len(levels) > 1 and is_units(header[-1], pattern) and _names_all(levels[-2], pattern):
            account.set_aside([Row(header[-1].number, header[-1].cells)])
            units = {at: unit for at, unit in enumerate(levels.pop()) if unit.strip("-–— ")}
            told = [f"{levels[-1][at]} in {unit}" for at, unit in units.items()]
            account.note(
                f"A row of units is under the names: {listed(told, 8) or 'none'}", matters=True
            )
    if len(levels) < 2:
        return levels[0] if levels else [""] * width, units
    first = 0
    if not head.join_all:  # as few rows as tell the columns apart
        depths = reversed(range(len(levels)))
        first = next((at for at in depths if _names_all(_joined(levels[at:]), pattern)), 0)
    names = _joined(levels[first:])
    stub = min(pattern.kinds, default=0)  # labels on the left, over which a caption may stand
    if not head.join_all and _names_all(plain := levels[-1][:stub] + names[stub:], pattern):
        names = plain
    above = [cell for level in levels for cell in level if not any(cell in name for name in names)]
    if above:
        account.set_aside([Row(row.number, row.cells) for row in header])
        account.note(
            f"Headings above the names were left out of them: {listed(above, 8)}",
            mend=f"To join them, give --header {header[0].number}-{header[-1].number}.",
            matters=True,
        )
    if first < len(levels) - 1:
        account.note(f"The names are joined from {len(levels) - first} rows")
    return names, units


def assume_header(head: Head, account: Account) -> None:
    """Record the choice of a header that was guessed."""
    rows, pattern = head.rows, head.pattern
    if not rows:
        account.briefs.append("no header")
        account.assume(
            "header",
            "The first row looks like data, so the columns were numbered",
            options={"header": head.first_line},
            otherwise="With that row as the names,",
            mend="If it holds their names, give its number with --header.",
            warns=True,
        )
    elif len(rows) > 1 and could_be_data(rows[:-1], rows[-1], pattern):
        lines = [rows[0].number, rows[-2].number]
        account.assume(
            "header",
            f"Took {account.places([rows[-1].number])} for part of the header, as it has words "
            "where the rows beneath have numbers or dates",
            cells=[" | ".join(rows[-1].filled)],
            options={"header": lines},
            otherwise="With that row as data,",
            mend=f"If it is data, give --header {'-'.join(map(str, dict.fromkeys(lines)))}.",
            warns=True,
        )
    else:
        account.assume(
            "header",
            f"The columns' names are at {account.places([row.number for row in rows])}",
            options={"header": 0},
            otherwise="With no header,",
            settled=True,
            noted=False,
        )


def _name(cell: str, options: Options) -> str:
    guarded = None if options.as_released else GUARDED.fullmatch(cell)
    return " ".join((guarded[1] if guarded else cell).split())


def _tell_details(head: Head, account: Account) -> dict[int, str]:
    if not head.details:
        return {}
    place = account.set_aside([Row(row.number, row.cells) for row in head.details])
    account.briefs.append("details of the columns set aside")
    account.assume(
        "header",
        f"Set aside {place} under the names, as details of each column",
        cells=[" | ".join(dict.fromkeys(row.filled)) for row in head.details],
        options={"header": head.rows[0].number},
        otherwise="With those rows as data,",
        settled=True,
        matters=True,
    )
    return next((_cells(row) for row in head.details if _UNITS.fullmatch(row.filled[0])), {})


def _cells(row: Line) -> dict[int, str]:
    return {at: row.cells[at] for at in row.places[1:]}


def _joined(levels: list[list[str]]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in _spanned(levels)]


def _names_all(level: Sequence[str], pattern: Pattern) -> bool:
    names = [name for name in level if name]
    named = {at for at, name in enumerate(level) if name}
    return pattern.used <= named and len(set(names)) == len(names)


def _spanned(levels: list[list[str]]) -> list[list[str]]:
    """Each column's headings, top down. One that is blank above a name repeats from the left."""
    columns = [list(parts) for parts in zip(*levels, strict=True)]
    for left, column in pairwise(columns):
        for depth in range(len(column) - 1):
            if column[depth] or not any(column[depth + 1 :]) or not any(left[depth + 1 :]):
                break
            column[depth] = left[depth]
    return columns
