"""Columns that were added, removed or moved, under a program that does not pick them by name."""

import re
from collections.abc import AsyncIterator

from workings.records.replay.drift.changed import ChangedTable, Remark, listed
from workings.records.replay.drift.trials import Trials

# Only for when the programs can't be rerun.
BY_POSITION = re.compile(
    r"\.(iloc|iat)\[[^\]\n]*,|\.columns\s*[\[=]|\.(values|to_numpy|select_dtypes)\b|#\d"
    r"|\b(row|r)\[-?\d|(?i:\bselect\s+\*.*\bunion\b)"
)
_NUMBERED = re.compile(r"(?:\.iloc\[[^\]\n]*,\s*|\.columns\[)(-?[0-9]{1,5})\]")


def numbered_columns(table: ChangedTable, code: str) -> set[str]:
    """The columns that the program picks by their numbers, if none has moved."""
    old, new = ([column.name for column in each.columns] for each in (table.old, table.new))
    numbers = map(int, _NUMBERED.findall(code)) if old == new else ()
    return {old[number] for number in numbers if -len(old) <= number < len(old)}


async def remarks(table: ChangedTable, code: str, trials: Trials) -> AsyncIterator[Remark]:
    old, new = ([column.name for column in each.columns] for each in (table.old, table.new))
    if old == new or not table.used <= set(new):
        return
    is_same = await trials.same_in_old_layout(table)
    if is_same or (is_same is None and table.used and not BY_POSITION.search(code)):
        return
    added, gone = [n for n in new if n not in old], [n for n in old if n not in new]
    how = [
        *[f"has gained the column{'s' * (len(added) > 1)} {listed(added)}"] * bool(added),
        *[f"has lost the column{'s' * (len(gone) > 1)} {listed(gone)}"] * bool(gone),
    ]
    effect = "may change" if is_same is None else "changes"
    yield Remark(
        f"The table {table.name} {' and '.join(how) or 'has its columns in another order'}. "
        f"That {effect} the value, since the program does not pick all its columns by name."
    )
