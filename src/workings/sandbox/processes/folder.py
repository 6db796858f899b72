"""A process's working folder. It holds copies, so the user's own files are never named to it."""

import contextlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.files import PrivateFolder

_ENTRY_BYTES = 4096  # what each name counts as at least, so that empty files are bounded too


class WorkingFolder:
    """Keeps its copies for the next job, if that has the same files and nothing has changed."""

    def __init__(self) -> None:
        self._private = PrivateFolder("run")
        self.path = self._private.path.resolve() / "work"
        self.path.mkdir()
        self._given: dict[str, object] = {}
        self._placed: dict[str, tuple[int, int]] = {}

    def fill(self, files: Mapping[str, Path | bytes]) -> None:
        """Leave these files in it, and no others."""
        try:
            given = {name: _identity(content) for name, content in files.items()}
            if (given, self._placed) != (self._given, self._survey()):
                self._empty()
                for name, content in files.items():
                    _place(content, self.path / name)
                self._given, self._placed = given, self._survey()
        except OSError as error:
            raise UsageError(
                f"Can't hand the files to the program: {error.strerror}. "
                "Check them, and that the temporary folder has room for a copy."
            ) from error

    def written(self) -> int:
        """How many bytes programs have added."""
        now, before = (
            sum(max(size, _ENTRY_BYTES) for size, _ in each.values())
            for each in (self._survey(), self._placed)
        )
        return now - before

    def remove(self) -> None:
        self._private.close()

    def _empty(self) -> None:
        for entry in self.path.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def _survey(self) -> dict[str, tuple[int, int]]:
        found = {}
        for folder, folders, names in os.walk(self.path):
            for path in (os.path.join(folder, name) for name in (*folders, *names)):
                with contextlib.suppress(OSError):
                    facts = os.lstat(path)
                    found[path] = facts.st_size, facts.st_mtime_ns
        return found


def _identity(content: Path | bytes) -> object:
    if isinstance(content, bytes):
        return content
    facts = content.stat()
    return str(content), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _place(content: Path | bytes, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        target.write_bytes(content)
    else:
        shutil.copyfile(content, target)
    if os.name == "posix":  # Windows would refuse to remove it
        target.chmod(0o444)
