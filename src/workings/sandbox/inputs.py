"""Checks what a caller hands to a sandbox, and puts it in the one form that backends take."""

import keyword
import math
import os
import stat
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.core.time_zones import with_local_zone
from workings.core.values import encode, is_frame, is_series
from workings.sandbox.snapshots import Snapshot, settled

MAX_CODE_CHARACTERS = 16_000_000
MAX_FILES = 200
Files: TypeAlias = Mapping[str, str | os.PathLike[str] | bytes]


def is_safe_name(name: str) -> bool:
    """Whether a name stays inside whichever folder it is joined to, on any system."""
    parts = name.split("/")
    return (
        len(name) <= 1024
        and printable(name) == name
        and not set(name) & set("\t\n\u2028\u2029")
        and "\\" not in name
        and name[1:2] != ":"
        and all(part.strip(". ") and len(part.encode()) <= 255 for part in parts)
    )


def check_number(name: str, value: Any, *, least: float, most: float = 1e7) -> None:
    """Refuse a limit that is not a number in range."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and least <= value <= most):
        raise UsageError(f"{name} must be a number from {least:g} to {most:,.0f}, not {value!r}.")


def check_code(code: str) -> str:
    if not isinstance(code, str):
        raise UsageError(f"A program must be text, not {type(code).__name__}.")
    if len(code) > MAX_CODE_CHARACTERS:
        raise UsageError(
            f"The program has over {MAX_CODE_CHARACTERS:,} characters. Pass its data as a file."
        )
    return code


def check_stdin(stdin: str | None) -> str:
    if not isinstance(stdin, str | None):
        raise UsageError(f"stdin must be text, not {type(stdin).__name__}. Pass bytes as a file.")
    return stdin or ""


def check_seed(seed: int | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(4))
    if not hasattr(seed, "__index__") or not 0 <= seed < 2**64:
        raise UsageError(f"seed must be a whole number from 0 to 2**64 - 1, not {seed!r}.")
    return int(seed)


def check_now(now: datetime | date | None) -> datetime:
    if now is None:
        return with_local_zone(datetime.now().astimezone())
    if not isinstance(now, date):
        raise UsageError(f"now must be a date or a datetime, not {now!r}.")
    if isinstance(now, datetime):
        return with_local_zone(now)
    return datetime(now.year, now.month, now.day)


def check_value_from(source: str | None) -> str | None:
    if source is not None and not str(source).removesuffix("()").isidentifier():
        raise UsageError(f"value_from must be a name, 'name()' or 'stdout', not {source!r}.")
    return source


def check_files(files: Files | None) -> dict[str, Path | bytes]:
    checked = {name: _check_file(name, given) for name, given in _items("files", files)}
    if len(checked) > MAX_FILES:
        raise UsageError(f"A program can be given {MAX_FILES} files. Put them in one archive.")
    for name in checked:
        if any(str(folder) in checked for folder in Path(name).parents):
            raise UsageError(f"The file {name} would lie inside another file. Rename one.")
    return checked


def _check_file(name: str, given: Any) -> Path | bytes:
    if not isinstance(name, str) or not is_safe_name(name):
        raise UsageError(f"{name!r} can't name a file in the sandbox. Use one like 'data.csv'.")
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if isinstance(given, Snapshot):
        return given
    try:
        path = Path(given).resolve()
        if not stat.S_ISREG(path.stat().st_mode):
            raise UsageError(f"{given} is not a plain file. Name each file, or pass its bytes.")
        path.open("rb").close()
    except UsageError:
        raise
    except (OSError, TypeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is not a path"
        raise UsageError(
            f"Can't read the file {str(given)[:200]}: {reason}. Pass a path, or content as bytes."
        ) from error
    return settled(path)


def read_tables(tables: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        _check_name("table", name): _frame(name, given) for name, given in _items("tables", tables)
    }


def _frame(name: str, given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        from workings.tables import read_table

        return read_table(given).frame
    if is_series(given):
        return given.to_frame()
    frame = given if is_frame(given) else getattr(given, "frame", None)
    if not is_frame(frame):
        raise UsageError(
            f"The table {name} must be a pandas DataFrame or a path, not {type(given).__name__}."
        )
    return frame


def check_variables(variables: Mapping[str, Any] | None) -> dict[str, Any]:
    for name, value in _items("variables", variables):
        _check_name("variable", name)
        try:
            encode(value)
        except ValueError as error:
            raise UsageError(f"The variable {name} can't enter the sandbox: {error}.") from error
    return dict(variables or {})


def _check_name(what: str, name: str) -> str:
    if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
        raise UsageError(f"A program can't use {name!r} as a {what}'s name. Use one like 'sales'.")
    return name


def _items(what: str, given: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise UsageError(f"{what} must be a mapping from names, not {type(given).__name__}.")
    return list(given.items())


def is_artifact_name(name: str) -> bool:
    """Whether a file that a program made may come back under this name: safe, and not hidden."""
    return is_safe_name(name) and not any(part.startswith(".") for part in name.split("/"))
