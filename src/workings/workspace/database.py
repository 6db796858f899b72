"""The workspace's folder and its SQLite file: their form, their privacy, and their failures."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from workings.workspace.errors import NoSpaceError, StorageError

VERSION = 1  # raise it, and migrate in `_check_format`, when an older workspace would not open
_FILE = "workspace.sqlite"
_APPLICATION_ID = int.from_bytes(b"Wkng")
_WAIT_SECONDS = 30
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Long columns come last, so that SQLite skips them when they are not asked for.
_SCHEMA = (
    """CREATE TABLE analyses (
        id TEXT PRIMARY KEY, given_name TEXT, name TEXT NOT NULL,
        created TEXT NOT NULL, updated TEXT NOT NULL, revision INTEGER NOT NULL,
        questions INTEGER NOT NULL, last_turn INTEGER NOT NULL,
        file_names TEXT NOT NULL, words TEXT NOT NULL)""",
    """CREATE TABLE files (
        id TEXT PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
        place INTEGER NOT NULL, is_current INTEGER NOT NULL, name TEXT NOT NULL,
        data TEXT NOT NULL)""",
    """CREATE TABLE answers (
        id TEXT PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
        turn INTEGER NOT NULL, is_current INTEGER NOT NULL, question TEXT NOT NULL,
        data TEXT NOT NULL, view TEXT NOT NULL)""",
    "CREATE INDEX files_of_analysis ON files (analysis)",
    "CREATE INDEX answers_of_analysis ON answers (analysis, turn)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


def default_folder() -> Path:
    """Where `workings serve` keeps analyses. It may not exist yet."""
    usual = Path(platformdirs.user_data_dir("workings"), "workspace")
    return Path(os.environ.get("WORKINGS_WORKSPACE") or usual).expanduser().absolute()


class Database:
    """Opens a workspace's folder, or makes one of a folder that is new or empty.

    It has SQLite's rollback journal and not its log, since the log needs free space even to read.

    Raises:
        StorageError: The folder holds something else, is from a newer Workings, or is not ours.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / _FILE
        with self.explaining_failures():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            names = {each.name for each in folder.iterdir()} - {".DS_Store", "lost+found"}
            if names and not self._path.exists():
                raise StorageError(
                    f"{folder} holds other files, and is not a workspace. "
                    "Give --workspace a folder that is new or empty."
                )
            os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
        with self.transaction(writes=True) as connection:
            self._check_format(connection)
            folder.chmod(0o700)

    @contextlib.contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """All of it happens, and is on the disk, or none of it does. Any thread may have one."""
        with self.explaining_failures():
            address = f"{self._path.absolute().as_uri()}?mode=rw"
            opened = sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
            with contextlib.closing(opened) as connection:
                for setting in ("foreign_keys = ON", "synchronous = EXTRA", "secure_delete = ON"):
                    connection.execute(f"PRAGMA {setting}")
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
                connection.execute("COMMIT")

    @contextlib.contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn what the disk and SQLite raise into a message for the user."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in _NO_ROOM:
                raise NoSpaceError(
                    "The disk that holds the workspace is full, so this was not stored. All that "
                    "was stored before is safe. Free some space or delete an analysis, and try "
                    "again."
                ) from error
            why = getattr(error, "strerror", None) or error
            raise StorageError(
                f"Can't use the workspace in {self.folder}: {why}. Check that folder and its "
                "disk, or start the server with another --workspace, or with --no-workspace."
            ) from error

    def _check_format(self, connection: sqlite3.Connection) -> None:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                connection.execute(statement)
        elif application != _APPLICATION_ID:
            raise StorageError(f"{self._path} is not a workspace's. Choose another --workspace.")
        elif version > VERSION:
            raise StorageError(
                f"The workspace in {self.folder} has version {version}, from a newer Workings, "
                f"and this one reads up to version {VERSION}. Upgrade Workings, or choose another "
                "--workspace."
            )


def write_durably(path: Path, pieces: Iterator[bytes]) -> None:
    """Write a new file that only its owner can read, so that it outlasts a power cut."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
    for folder in path.parents[:3] if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
