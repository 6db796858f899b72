"""Finding a recorded table in a later file, which may have been saved another way."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.inputs.contents import sha256_of

if TYPE_CHECKING:
    from workings.tables import Table

_OF_ONE_FILE = ("separator", "encoding", "decimal", "sheet", "block")
_CLEARLY_NEARER = 0.15  # between the likenesses of two sheets' names to the recorded one


def is_successor(path: str | os.PathLike[str], recorded: Input) -> bool:
    """Whether this is a file that can be read twice, and is not the recorded one."""
    file = Path(path).expanduser()
    is_readable = file.is_file() and os.access(file, os.R_OK)
    is_sound = all(isinstance(_options(recorded).get(p), dict) for p in ("given", "carried"))
    return is_readable and is_sound and sha256_of(file) != recorded.sha256


def read_successor(
    path: str | os.PathLike[str], recorded: Input, reading: Mapping[str, Any]
) -> "Table":
    """Read it as before. If that gives another table, look for the one with the recorded columns.

    Raises:
        UsageError: It can't be read, or several of its tables fit equally well.
    """
    from workings.tables import TooLargeError, list_tables, read_table

    like = _with_encoding_as_a_hint(_options(recorded))
    table, failure = None, None
    try:
        table = read_table(path, **reading, like=like)
    except TooLargeError:
        raise
    except UsageError as error:
        failure = error
    is_placed = table is not None and _place(table.options) in (_place(like), "")
    if table and _fit(table, recorded) > 0.5 and (is_placed or "sheet" in reading):
        return table
    given = {name: value for name, value in like["given"].items() if name not in _OF_ONE_FILE}
    try:
        others = list_tables(path, **reading, like=like | {"given": given, "detected": {}})
    except UsageError:
        others = []
    if fitting := [each for each in others if _fit(each, recorded) > 0.5]:
        return _nearest(fitting, recorded, path)
    if table is None:
        raise failure or AssertionError()
    return table


def _options(recorded: Input) -> dict[str, Any]:
    options = recorded.details.get("options")
    return options if isinstance(options, dict) else {}


def _with_encoding_as_a_hint(like: dict[str, Any]) -> dict[str, Any]:
    """A file that is plainly Unicode is read so, whatever the last one was said to be in."""
    given = dict(like["given"])
    if not (encoding := given.pop("encoding", None)):
        return like
    hint = {} if str(encoding).startswith("utf") else {"encoding": encoding}
    return like | {"given": given, "carried": like["carried"] | hint}


def _place(options: Mapping[str, Any]) -> str:
    """The file in an archive, and the sheet, that a table came from."""
    parts = Path(str(options.get("member", ""))).name, options["carried"].get("sheet")
    return "/".join(str(part) for part in parts if part)


def _fit(table: "Table", recorded: Input) -> float:
    """The share of the recorded columns that a table has."""
    from workings.tables import Profile

    names = {each.name for each in Profile.from_json(recorded.details.get("profile")).columns}
    return len(names.intersection(table.frame.columns)) / max(len(names), 1)


def _nearest(tables: "list[Table]", recorded: Input, path: str | os.PathLike[str]) -> "Table":
    best, was = max(_fit(each, recorded) for each in tables), _place(_options(recorded))

    def likeness(table: "Table") -> float:
        return difflib.SequenceMatcher(None, _place(table.options), was).ratio()

    first, *others = sorted(
        (each for each in tables if _fit(each, recorded) == best), key=likeness, reverse=True
    )
    if others and (
        likeness(first) < 0.5 or likeness(first) - likeness(others[0]) < _CLEARLY_NEARER
    ):
        places = ", ".join(repr(_place(each.options) or each.name) for each in (first, *others[:5]))
        raise UsageError(
            f"Can't tell which table of {path} is {recorded.name}: {places} have its columns. "
            "Give it the name that it had, or choose with --sheet or --block."
        )
    return first
