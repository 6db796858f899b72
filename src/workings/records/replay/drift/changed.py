"""A table whose data has changed, beside what the record says that it held."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.stored import from_json
from workings.inputs import Relation

if TYPE_CHECKING:
    from workings.tables import ColumnProfile, Profile

_MOST_LISTED = 5
_SQL_KINDS = {"bool": "boolean", "date|time": "date", "int": "integer"}
_SQL_KINDS |= {"dec|num|real|floa|doub": "decimal"}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Remark:
    """A reason to stop, or something that is only worth knowing."""

    text: str
    stops: bool = True


@dataclass(slots=True, kw_only=True, eq=False)
class ChangedTable:
    """A table that the program reads.

    Attributes:
        frame: Its new rows, or None if it is queried with SQL.
        used: The recorded columns that the program names.
        tested: Those of them whose values it seems to test.
    """

    name: str
    old: "Profile"
    new: "Profile"
    frame: Any = None
    used: set[str] = field(default_factory=set)
    tested: set[str] = field(default_factory=set)

    def pairs(self) -> Iterator[tuple["ColumnProfile", "ColumnProfile"]]:
        """Each used column that is still there, as it was and as it is."""
        new = {column.name: column for column in self.new.columns}
        used = (column for column in self.old.columns if column.name in self.used)
        return ((column, new[column.name]) for column in used if column.name in new)

    def remark(self, column: "ColumnProfile", what: str, *, stops: bool = True) -> Remark:
        return Remark(f"The column '{column.name}' of {self.name} {what}", stops)


def profiles_of(database: Input) -> dict[str, "Profile"]:
    """A database's tables, as far as its record describes them."""
    from workings.tables import Profile

    try:
        tables: list[Relation] = from_json(list[Relation], database.details.get("tables"))
    except UsageError as error:
        raise UsageError(f"The record's account of its database is damaged at {error}.") from None
    return {
        each.name: Profile(
            rows=1 if each.rows is None else each.rows, columns=tuple(map(_column, each.columns))
        )
        for each in tables
    }


def _column(column: Any) -> "ColumnProfile":
    from workings.tables import ColumnProfile

    kinds = (kind for words, kind in _SQL_KINDS.items() if re.search(words, column.type, re.I))
    values: Sequence[str] = column.values
    if values and all(map(_ISO_DAY.match, values)):  # SQLite keeps dates as text
        low, high = (min(values), max(values)) if column.complete else (None, None)
        return ColumnProfile(name=column.name, kind="date", missing=0, low=low, high=high)
    kind: Any = "text" if values else next(kinds, "text")
    categories = tuple(values) if column.complete else None
    return ColumnProfile(name=column.name, kind=kind, missing=0, categories=categories)


def listed(texts: Iterable[str]) -> str:
    quoted = [text if re.fullmatch(r"-?[0-9]{1,18}", text) else repr(text[:60]) for text in texts]
    more = f" and {len(quoted) - _MOST_LISTED:,} more" if len(quoted) > _MOST_LISTED else ""
    return ", ".join(quoted[:_MOST_LISTED]) + more
