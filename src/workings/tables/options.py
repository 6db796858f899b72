"""The options that override each guess, and what a reading hands on to the next."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypedDict

from workings.core.errors import UsageError
from workings.core.text import did_you_mean

VERSION = 2
_FIRST_VERSION = 1  # had one table a sheet, and other rules for its header and totals
MAX_MB = 1024
COLUMN_TYPES = ("text", "integer", "decimal", "date")
DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_MAX_HEADER_ROWS = 10
_FOR_ONE_FILE = ("header", "last_row", "keep_rows", "skip_rows")


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read_table`, which describes them."""

    name: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    date_order: str | None
    header: int | Sequence[int] | None
    last_row: int | None
    sheet: str | int | None
    block: int | None
    keep_rows: Sequence[int] | None
    skip_rows: Sequence[int] | None
    missing: Sequence[str] | None
    types: Mapping[str, str] | None
    keep_totals: bool | None
    max_file_mb: float | None
    like: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """Where an earlier reading found its table.

    Attributes:
        is_same_file: Whether that was in the very file that is being read.
        names: The table's columns, by which it is known in another file.
        totals: The lines that it set aside as totals.
        year: The year in which it was made, if two-figure years depend on that.
    """

    version: int
    is_same_file: bool
    separator: str | None
    block: int | None
    names: tuple[str, ...]
    header: tuple[int, int] | None
    last_row: int | None
    totals: tuple[int, ...]
    year: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Checked options. `carried` and `earlier` hold an earlier reading's guesses."""

    name: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header: tuple[int, int] | None = None  # first and last line; (0, 0) for none
    last_row: int | None = None
    sheet: str | int | None = None
    block: int | None = None  # 0 for the whole sheet as one table
    keep_rows: tuple[int, ...] = ()
    skip_rows: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    keep_totals: bool = False
    max_file_mb: float = MAX_MB
    carried: "Options | None" = None
    earlier: Layout | None = None

    @property
    def as_released(self) -> bool:
        """Whether version 1 read this very file, so that a record expects it read as then."""
        earlier = self.earlier
        return earlier is not None and earlier.is_same_file and earlier.version == _FIRST_VERSION

    @property
    def version(self) -> int:
        return _FIRST_VERSION if self.as_released else VERSION

    def given(self) -> dict[str, Any]:
        """The options that change how cells are read, as JSON data."""
        chosen = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in chosen.items()
            if (value or (value == 0 and name == "block"))
            and name not in ("name", "max_file_mb", "carried", "earlier")
        }


def check_options(given: Mapping[str, Any]) -> Options:
    """Check a caller's options, apart from `like`, which `inherit` takes."""
    checked = {}
    for name, value in given.items():
        if name not in ReadOptions.__annotations__:
            known = ReadOptions.__annotations__
            raise UsageError(f"Tables have no option '{name}'. {did_you_mean(name, known)}")
        if value is None or name == "like":
            continue
        convert, wanted = _CHECKS[name]
        try:
            checked[name] = convert(value)
        except (ValueError, TypeError, LookupError, AttributeError):
            raise UsageError(f"{flag(name)} must be {wanted}, not {value!r:.80}.") from None
    return Options(**checked)


def inherit(options: Options, like: Any, sha256: str) -> Options:
    """Add what carries over from an earlier table's `options`, which may be a stranger's."""
    if like is None:
        return options
    parts = [like.get(part) for part in ("given", "carried")] if isinstance(like, Mapping) else []
    is_known = bool(parts) and like.get("version") in (_FIRST_VERSION, VERSION)
    if not is_known or not all(isinstance(part, dict) for part in parts):
        raise UsageError(
            "The saved reading options are damaged, or from a newer Workings. "
            "Pass an earlier table's .options unchanged, or upgrade."
        )
    earlier = check_options(like["given"]).given()
    if like.get("sha256") != sha256:
        earlier = {name: value for name, value in earlier.items() if name not in _FOR_ONE_FILE}
    merged = earlier | options.given()
    merged["types"] = {**earlier.get("types", {}), **options.types}
    return replace(
        check_options(merged),
        name=options.name,
        max_file_mb=options.max_file_mb,
        carried=check_options(like["carried"]),
        earlier=_layout(like, sha256),
    )


def _layout(like: Mapping[str, Any], sha256: str) -> Layout:
    found = like["detected"] if isinstance(like.get("detected"), dict) else {}
    lines = check_options(
        {name: found.get(name) for name in ("separator", "block", "header", "last_row")}
        | {"skip_rows": found.get("totals")}
    )
    names, year = found.get("names"), found.get("year")
    return Layout(
        version=like["version"],
        is_same_file=like.get("sha256") == sha256,
        separator=lines.separator,
        block=lines.block,
        names=tuple(map(str, names)) if isinstance(names, list) else (),
        header=lines.header,
        last_row=lines.last_row,
        totals=lines.skip_rows,
        year=year if type(year) is int and 2000 < year < 2200 else None,
    )


def flag(name: str) -> str:
    """An option's name in a message, for both the command and Python."""
    spelled = "type" if name == "types" else name.replace("_", "-")
    return f"--{spelled} ({name}= in Python)"


def _require(value: Any, holds: bool) -> Any:
    if not holds:
        raise ValueError(value)
    return value


def _encoding(value: str) -> str:
    b"\0\0\0\0".decode(value)  # refuses the codecs that are not for text, such as zlib
    name = codecs.lookup(value).name
    return str(_require(name, name not in ("idna", "punycode") and "escape" not in name))


def _separator(value: str) -> str:
    mark = SEPARATORS.get(value, value).replace("\\t", "\t")
    return str(_require(mark, len(mark) == 1 and mark not in '"\r\n\0'))


def _header(value: int | Sequence[int]) -> tuple[int, int]:
    lines = [value] if isinstance(value, int) else list(value)
    _require(value, all(type(line) is int for line in lines))
    first, last = min(lines), max(lines)
    _require(value, last == 0 == first or (first > 0 and last - first < _MAX_HEADER_ROWS))
    return first, last


def _lines(value: int | Sequence[int]) -> tuple[int, ...]:
    lines = [value] if isinstance(value, int) else list(value)
    _require(value, all(type(line) is int and 0 < line < 2**31 for line in lines))
    return tuple(sorted(set(lines)))


def _types(value: Mapping[str, str]) -> dict[str, str]:
    return {name.strip(): _require(kind, kind in COLUMN_TYPES) for name, kind in value.items()}


_CHECKS: dict[str, tuple[Any, str]] = {
    "name": (lambda value: _require(value, bool(value.strip())), "some text"),
    "encoding": (_encoding, "an encoding such as utf-8 or cp1252"),
    "separator": (_separator, f"one character, or one of {', '.join(SEPARATORS)}"),
    "decimal": ({".": ".", ",": ",", "point": ".", "comma": ","}.__getitem__, "point or comma"),
    "date_order": (lambda value: _require(value, value in DATE_ORDERS), "dmy, mdy or ymd"),
    "header": (_header, "a line number from 1, the first and last of a few lines, or 0 for none"),
    "last_row": (lambda value: _require(value, type(value) is int and value > 0), "a line number"),
    "sheet": (
        lambda value: _require(value, isinstance(value, str) or (type(value) is int and value > 0)),
        "a sheet's name, or its number from 1",
    ),
    "block": (
        lambda value: _require(value, type(value) is int and value >= 0),
        "a table's number on its sheet, from 1, or 0 to read all as one table",
    ),
    "keep_rows": (_lines, "line numbers from 1"),
    "skip_rows": (_lines, "line numbers from 1"),
    "missing": (
        lambda value: tuple(each.strip() for each in ([value] if type(value) is str else value)),
        "a list of spellings, each a string",
    ),
    "types": (_types, f"a column's name with one of {', '.join(COLUMN_TYPES)}"),
    "keep_totals": (lambda value: _require(value, isinstance(value, bool)), "true or false"),
    "max_file_mb": (lambda value: _require(value, 0 < value < 2**40), "a number above zero"),
}
