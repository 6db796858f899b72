"""What needs no run to tell: a used column that is gone, empty or of another type."""

import re
from collections.abc import Iterator

from workings.core.text import did_you_mean
from workings.records.replay.drift.changed import ChangedTable, Remark, listed

_KINDS = {"integer": "numbers", "decimal": "numbers", "date": "dates", "boolean": "truth values"}


def remarks(table: ChangedTable) -> Iterator[Remark]:
    if table.old.rows and not table.new.rows:
        yield Remark(f"The table {table.name} has no rows.")
        return
    names = [column.name for column in table.new.columns]
    for old in table.old.columns:
        if old.name in table.used and old.name not in names:
            yield table.remark(old, f"is missing. {did_you_mean(old.name, names)}")
    for old, new in table.pairs():
        was, now = (_KINDS.get(column.kind, column.kind) for column in (old, new))
        if was == now or old.kind == "empty":
            continue
        if new.kind == "empty":
            # A column that was mostly blank, such as a discount, may well be so for a whole month.
            is_unusual = old.missing * 2 < table.old.rows
            yield table.remark(old, f"is empty, where it held {was}.", stops=is_unusual)
        else:
            words = [text for text in new.categories or () if not re.fullmatch(r"[-\d.,]+", text)]
            such_as = f", such as {listed(words)}" if words else ""
            yield table.remark(old, f"held {was}, and now holds {now}{such_as}.")
