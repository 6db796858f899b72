"""A consistent copy of a SQLite file in WAL mode, whose latest changes lie in a log beside it."""

import contextlib
import shutil
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.files import PrivateFolder

_TRIES = 3
_LOG_HEADER = 32  # it changes whenever SQLite starts the log again from the top


class Snapshot(type(Path())):  # type: ignore[misc]
    """The path of a copy, which lasts as long as this object.

    Attributes:
        original: The user's file.
    """

    original: Path
    folder: PrivateFolder


def settled(path: Path) -> Path:
    """The path itself; or, of a SQLite file in WAL mode, a `Snapshot` with all that is committed.

    Raises:
        UsageError: The copy can't be made.
    """
    if isinstance(path, Snapshot) or not is_in_wal_mode(path):
        return path
    import sqlite3

    folder = PrivateFolder("snapshot")
    copy = Snapshot(folder.path, "copy")
    copy.original, copy.folder = path, folder
    try:
        if not any(_copied(path, copy) for _ in range(_TRIES)):
            _back_up(path, copy)
        if _log_of(copy).exists():
            with contextlib.closing(sqlite3.connect(copy)) as connection:
                connection.execute("PRAGMA trusted_schema = OFF")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except (OSError, sqlite3.Error) as error:
        folder.close()
        raise UsageError(
            f"Can't take a snapshot of {path}: {getattr(error, 'strerror', None) or error}. "
            "Check the file, and that the temporary folder has room for a copy."
        ) from error
    return copy


def is_in_wal_mode(path: Path) -> bool:
    """Whether a file is SQLite's, and keeps a write-ahead log."""
    start = _start(path, 19)
    return start.startswith(b"SQLite format 3\0") and start[18:] == b"\2"


def log_state(path: Path) -> bytes | int:
    """If this is the same before and after a file and then its log are copied, the two agree.

    Until a log is started again, it holds every page that has been written to the file meanwhile.
    """
    return _start(_log_of(path), _LOG_HEADER) or path.stat().st_mtime_ns


def _copied(path: Path, copy: Path) -> bool:
    """Copy the bytes, as SQLite itself would write beside the user's file even to read it."""
    before = log_state(path)
    _log_of(copy).unlink(missing_ok=True)
    shutil.copyfile(path, copy)
    with contextlib.suppress(FileNotFoundError):
        if isinstance(before, bytes):
            shutil.copyfile(_log_of(path), _log_of(copy))
    return log_state(path) == before


def _back_up(path: Path, copy: Path) -> None:
    """A writer that never pauses can only be kept up with as one of its readers."""
    import sqlite3

    copy.unlink()
    _log_of(copy).unlink(missing_ok=True)
    with (
        contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as source,
        contextlib.closing(sqlite3.connect(copy)) as target,
    ):
        source.backup(target)


def _log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def _start(path: Path, size: int) -> bytes:
    with contextlib.suppress(FileNotFoundError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""
