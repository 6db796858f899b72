"""The way from a question's inputs to its value, and the input rows behind that value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from workings.core.values import NOT_STORED, Value

PREVIEW_ROWS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class LineageStep:
    """One thing that a program did to its rows.

    Attributes:
        description: What it did, in words, such as "joined to customers (3 had no match)".
        line: The program's line that did it, if one did.
        rows_in: How many rows it got. None if that is not known.
        rows_out: How many rows it gave. None if that is not known.
    """

    description: str
    line: int | None = None
    rows_in: int | None = None
    rows_out: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SourceRows:
    """The rows of one table that are behind a value.

    Attributes:
        count: How many they are.
        lines: Their line numbers in the file, as ranges such as "2-5, 9". Empty for a database.
        preview: The first few of them, as a DataFrame. A record keeps only these.
        load: Gives all of them. None in an answer that was read from a record.
    """

    table: str
    count: int
    lines: str = ""
    preview: Value = field(default=None, repr=False)
    load: Annotated[Callable[[], Any] | None, NOT_STORED] = field(default=None, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Provenance:
    """Where a value came from.

    Attributes:
        unknown: Why the rows behind the value can't be known, if they can't.
    """

    steps: tuple[LineageStep, ...] = ()
    rows: tuple[SourceRows, ...] = ()
    unknown: str | None = None
