"""The files that problems are about: where they may be, and what they held."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import platformdirs

from workings.core.errors import UsageError
from workings.core.files import file_sha256

DataField: TypeAlias = Literal["tables", "files", "documents", "db"]
DATA_FIELDS: tuple[DataField, ...] = ("tables", "files", "documents", "db")
MAX_FILES_A_PROBLEM = 200

_DATABASE_LOGS = (".wal", "-wal", "-journal")  # opened with the database, so part of it


@dataclass(frozen=True, slots=True, kw_only=True, order=True)
class Attached:
    """One file of a problem.

    Attributes:
        name: What programs call it; empty if it is named after its file.
        path: Where it was when the problem was read.
    """

    field: DataField
    name: str = ""
    path: str
    sha256: str


class DataFolder:
    """Finds the files that problems name, and hashes each once.

    A problem file may be a stranger's, and a model is shown its data. So that data must lie in
    the problem file's own folder, or in one that the user named.

    Args:
        beside: The problem file's folder. None if the user's own code made the problems.
        named: The folder given with `--data`.

    Attributes:
        hashes: The hash of each file found, by its path as the problems wrote it.
    """

    def __init__(self, beside: Path | None, named: Path | None = None) -> None:
        self._beside = beside and beside.resolve()
        self._named = named and named.resolve()
        self._by_path: dict[Path, str] = {}
        self.hashes: dict[str, str] = {}

    def attach(self, field: DataField, given: Any) -> Iterator[Attached]:
        """Find the files of a field: a path, a list of paths, or paths by name.

        Raises:
            UsageError: It has another shape, or a file is missing or out of bounds.
        """
        if isinstance(given, Mapping):
            named = list(given.items())
        else:
            named = [("", each) for each in (given if isinstance(given, list | tuple) else [given])]
        most = 1 if field == "db" else MAX_FILES_A_PROBLEM
        if len(named) > most:
            raise UsageError(f"its '{field}' has {len(named)} files. Give {most} at most")
        for name, written in named:
            if not (isinstance(name, str) and isinstance(written, str | os.PathLike)):
                raise UsageError(
                    f"its '{field}' holds a {type(written).__name__}, not a path. "
                    "Save the data as a file, and name that"
                )
            path = self._find(os.fspath(written).strip())
            if path not in self._by_path:
                self._by_path[path] = content_hash(path)
            sha256 = self.hashes[os.fspath(written)] = self._by_path[path]
            yield Attached(field=field, name=name, path=str(path), sha256=sha256)

    def first_of(self, *paths: str) -> str:
        """The first of these paths that has a file, for data that is laid out in several ways."""
        return next(
            (path for path in paths if any(map(os.path.isfile, self._places(path)))), paths[0]
        )

    def _places(self, written: str) -> list[Path]:
        folders = (self._beside, self._named) if self._beside else (self._named or Path.cwd(),)
        return [folder / written.replace("\\", "/") for folder in folders if folder]

    def _find(self, written: str) -> Path:
        if "://" in written or "\0" in written:  # not repeated, as an address may hold a password
            raise UsageError("its data is not a path. A problem can name files, but no server")
        places = self._places(written if self._beside else os.path.expanduser(written))
        path = Path(os.path.realpath(next(filter(os.path.exists, places), places[0])))
        for part in (path, *_database_logs(path)) if self._beside else ():
            self._check_bounds(Path(os.path.realpath(part)), written)
        if not os.path.isfile(path):
            raise UsageError(f"there is no file {path}. Check '{written}'")
        return path

    def _check_bounds(self, path: Path, written: str) -> None:
        if self._named and path.is_relative_to(self._named):
            inside = path.relative_to(self._named)
        elif self._beside and path.is_relative_to(self._beside):
            inside = path.relative_to(self._beside)
            if _is_general_purpose(self._beside):
                raise UsageError(
                    f"it names '{written}' in {self._beside}, which holds other files of yours. "
                    "Move the problems and their data to a folder of their own, or allow this "
                    "one with --data"
                )
        else:
            raise UsageError(
                f"'{written}' leads outside the folder of the problems. If a model may see it, "
                "move it there, or name its folder with --data"
            )
        if any(part.startswith(".") for part in inside.parts):
            raise UsageError(f"'{written}' is a hidden file. If a model may see it, rename it")


def sha256_of(path: Path) -> str:
    """The hash of a file."""
    try:
        return file_sha256(path)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the file.") from error


def combined_hash(hashes: list[str]) -> str:
    """One hash as it is, or the hash of several."""
    return hashlib.sha256("".join(hashes).encode()).hexdigest() if hashes[1:] else hashes[0]


def parts_of_file(path: Path) -> list[Path]:
    """A file, and for a database the logs that hold its latest changes."""
    return [path, *(log for log in _database_logs(path) if log.is_file() and log.stat().st_size)]


def content_hash(path: Path) -> str:
    """The hash of all that is read when this file is opened."""
    return combined_hash([sha256_of(part) for part in parts_of_file(path)])


def _database_logs(path: Path) -> list[Path]:
    return [Path(log) for end in _DATABASE_LOGS if os.path.lexists(log := f"{path}{end}")]


def _is_general_purpose(folder: Path) -> bool:
    """Whether it is where a downloaded file lands among all the user's others."""
    usual = (
        platformdirs.user_downloads_dir(),
        platformdirs.user_desktop_dir(),
        platformdirs.user_documents_dir(),
        tempfile.gettempdir(),
    )
    home = Path(os.path.realpath(os.path.expanduser("~")))
    return home.is_relative_to(folder) or str(folder) in map(os.path.realpath, usual)
