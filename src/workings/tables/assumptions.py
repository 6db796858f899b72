"""The decisions of a reading that could change a number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Assumption:
    """One decision, and how to read the file the other way.

    Attributes:
        kind: What was decided: "header", "totals", "end", "rows", "table", "decimal",
            "date_order", "century", "time_zone", "type" or "currency".
        message: What was taken to be so, and on what evidence. It may quote cells.
        options: `read_table(path, **options)` gives the same table, read the other way.
        columns: The columns that it can change, or none if it can change them all.
        settled: Whether the evidence leaves no real doubt.
        otherwise: A few words for the other reading, to go before "it is 61,020.10".
    """

    kind: str
    message: str
    options: dict[str, Any]
    columns: tuple[str, ...] = ()
    settled: bool = False
    otherwise: str = field(default="Read the other way,", repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Doubt:
    """A warning for which no option gives another reading, such as one of spreadsheet errors.

    Attributes:
        message: The warning, without its advice.
        columns: The columns that it concerns, or none if it concerns them all.
    """

    message: str
    columns: tuple[str, ...] = ()


def merged_options(base: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `change` laid over it. Options that list several things are added to."""
    merged = {**base, **change}
    for name in base.keys() & change.keys():
        if isinstance(base[name], Mapping) and isinstance(change[name], Mapping):
            merged[name] = {**base[name], **change[name]}
        elif name in ("missing", "keep_rows", "skip_rows"):
            merged[name] = [*base[name], *change[name]]
    return {name: value for name, value in merged.items() if value is not None}
