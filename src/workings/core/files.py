"""Where Workings keeps things, and how it writes them."""

import contextlib
import hashlib
import os
import secrets
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from workings.core.errors import UsageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

_OWNED = ".workings-owned"


def cache_dir() -> Path:
    """The folder for models, prompt caches and data sets. It may not exist yet."""
    return Path(os.environ.get("WORKINGS_CACHE_DIR") or platformdirs.user_cache_dir("workings"))


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file at `path` whole, or leave it as it was.

    Raises:
        UsageError: It can't be written.
    """
    target = Path(path)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # a pipe or device must not be replaced
            target.write_bytes(data)
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{secrets.token_hex(6)}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error.strerror) from error


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise what `write_atomically` would, before there is anything to lose. Nothing is made."""
    target = Path(path)
    try:
        if target.is_dir():
            raise _unwritable(path, "it is a folder")
        if target.is_file() or not target.exists():
            folder = next(each for each in target.resolve().parents if each.exists())
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(path, error.strerror) from error


def _unwritable(path: str | os.PathLike[str], why: str | None) -> UsageError:
    return UsageError(f"Can't write {path}: {why}. Choose another place, or mend that one.")


def read_text(path: str | os.PathLike[str], *, what: str, max_mb: int = 16) -> str:
    """Read a user's text file, whichever editor saved it. `what` names it in errors.

    Raises:
        UsageError: It is missing, unreadable or too large.
    """
    try:
        with open(path, "rb") as file:
            data = file.read(max_mb * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"Can't read {what} {path}: {error.strerror}. Check the path.") from error
    if len(data) > max_mb * 2**20:
        raise UsageError(f"Can't read {what} {path}: it is over {max_mb} MB. Use a smaller file.")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def file_sha256(path: Path) -> str:
    """The hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class PrivateFolder:
    """A temporary folder for users' data. It goes at `close`, at exit, or when it is dropped.

    A process that is killed can't remove its folders, so making one removes those of dead owners.
    """

    def __init__(self, purpose: str) -> None:
        _remove_abandoned_folders()
        self.path = Path(tempfile.mkdtemp(prefix=f"workings-{purpose}-"))
        lock = _lock_of(self.path)
        lock.acquire()
        (self.path / _OWNED).touch()  # only now, so that no sweep finds it marked and unlocked
        self.close = weakref.finalize(self, _remove, self.path, lock, os.getpid())


def _lock_of(folder: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(folder / ".workings-lock", timeout=0, thread_local=False)


def _remove(folder: Path, lock: "BaseFileLock", owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves its parent's folder alone
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned_folders() -> None:
    """The system frees a dead process's lock. Without our mark, a folder is not ours to judge."""
    for folder in Path(tempfile.gettempdir()).glob("workings-*"):
        with contextlib.suppress(OSError):  # which includes a lock that is held
            is_own = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            if is_own and not folder.is_symlink() and (folder / _OWNED).is_file():
                (lock := _lock_of(folder)).acquire()
                _remove(folder, lock, os.getpid())
