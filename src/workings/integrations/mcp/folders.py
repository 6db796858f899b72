"""The folders that the user allowed, which hold the only files that a client may name."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.sandbox import log_state

MAX_MB = 1024  # of files for one call
_MOST_LISTED = 60
_TRIES = 10
_LOG_ENDINGS = ("-wal", ".wal")  # a database's latest changes lie beside it, under these


class Folders:
    """Copies named files out, so that no link that is changed after the check can lead elsewhere.

    Raises:
        UsageError: One of `paths` is not a folder.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self.roots = tuple(Path(os.path.realpath(os.path.expanduser(path))) for path in paths)
        for path, root in zip(paths, self.roots, strict=True):
            if not (path and os.path.isdir(root)):
                raise UsageError(f"--allow-folder takes a folder, and '{path}' is not one.")

    def copy(self, names: Sequence[str], into: Path) -> list[Path]:
        """Copy each file into an empty folder, under the last part of its name.

        Raises:
            UsageError: One is not allowed, can't be read, or is too large.
        """
        copies, room = [], MAX_MB * 2**20
        for name in dict.fromkeys(names):
            root, parts = self._find(name)
            target = into / Path(name).name
            try:
                room -= _copy_with_log(root, parts, target, room)
            except FileExistsError:
                raise UsageError(f"Two files are named {target.name}. Pass one of them.") from None
            except OSError as error:
                nearby = _listing(root, parts[:-1])
                raise UsageError(f"Can't read {name}: {error.strerror}. {nearby}") from None
            copies.append(target)
        return copies

    def _find(self, name: str) -> tuple[Path, tuple[str, ...]]:
        """The allowed folder, and the steps from it, with every link followed."""
        if not self.roots:
            raise UsageError("No file may be read. The user can allow some, with --allow-folder.")
        if printable(name) != name or set(name) & set("\t\n"):
            raise UsageError(f"{name!r} is not a file's name.")
        path = os.path.expanduser(name) if name.startswith("~/") else name
        # Even looking at \\HOST\SHARE would make Windows sign in to that host.
        drives = {root.drive.lower() for root in self.roots}
        is_near = Path(path).drive.lower() in ("", *drives)
        places = [Path(os.path.realpath(root / path)) for root in self.roots if is_near]
        allowed = [
            (root, place.relative_to(root).parts)
            for place in sorted(places, key=lambda place: not os.path.exists(place))
            for root in self.roots
            if place.is_relative_to(root)
            and not any(part.startswith(".") for part in place.relative_to(root).parts)
        ]
        if not allowed:  # the same words whether or not there is such a file
            raise UsageError(
                f"{name} is hidden, or is outside the folders that the user allowed: "
                f"{', '.join(map(str, self.roots))}."
            )
        root, parts = allowed[0]
        if os.path.isdir(root.joinpath(*parts)):
            raise UsageError(f"'{name}' is a folder. Name each file. {_listing(root, parts)}")
        return root, parts


@contextlib.contextmanager
def _opened(root: Path, parts: Sequence[str]) -> Iterator[int]:
    """Open a path a step at a time, following no link, and waiting for no pipe."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":  # which has no such steps, but says where an open file lies
            file = stack.enter_context(root.joinpath(*parts).open("rb"))
            if _location_of(file.fileno()) != root.joinpath(*parts):
                raise PermissionError(errno.EACCES, "it is reached through a link")
            yield file.fileno()
            return
        descriptor = None
        for part in (str(root), *parts):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = os.open(part, flags, dir_fd=descriptor)
            stack.callback(os.close, descriptor)
        assert descriptor is not None
        yield descriptor


if sys.platform == "win32":

    def _location_of(descriptor: int) -> Path:
        import ctypes
        import msvcrt

        text, handle = ctypes.create_unicode_buffer(2**15), msvcrt.get_osfhandle(descriptor)
        ctypes.windll.kernel32.GetFinalPathNameByHandleW(ctypes.c_void_p(handle), text, 2**15, 0)
        return Path(text.value.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\"))


def _copy_with_log(root: Path, parts: Sequence[str], target: Path, room: int) -> int:
    """A database that is being written to is copied again, until the file and its log agree."""
    for _ in range(_TRIES):
        before = log_state(root.joinpath(*parts))
        copies = {target: _copy(root, parts, target, room)}
        for ending in _LOG_ENDINGS:
            with contextlib.suppress(FileNotFoundError):
                log, copy = (*parts[:-1], parts[-1] + ending), Path(f"{target}{ending}")
                copies[copy] = _copy(root, log, copy, room - sum(copies.values()))
        if log_state(root.joinpath(*parts)) == before:
            return sum(copies.values())
        for copy in copies:
            copy.unlink()
    raise UsageError(f"{target.name} keeps changing while it is read. Try again.")


def _copy(root: Path, parts: Sequence[str], target: Path, room: int) -> int:
    with _opened(root, parts) as source:
        facts = os.fstat(source)
        if not stat.S_ISREG(facts.st_mode):
            raise UsageError(f"{target.name} is not a plain file.")
        if (left := facts.st_size) > room:
            raise UsageError(f"The files have over {MAX_MB:,} MB in all. Pass fewer, or smaller.")
        with target.open("xb") as copy:
            while left and (block := os.read(source, min(left, 2**20))):
                left -= copy.write(block)
    return facts.st_size


def _listing(root: Path, parts: Sequence[str]) -> str:
    try:
        by_name = contextlib.nullcontext(root.joinpath(*parts))  # Windows can't open a folder
        opening = by_name if sys.platform == "win32" else _opened(root, parts)
        with opening as folder, os.scandir(folder) as entries:
            shown = (entry for entry in entries if not entry.name.startswith("."))
            names = sorted(e.name + "/" * e.is_dir(follow_symlinks=False) for e in shown)
    except OSError:
        return "Check the path."
    more = f", and {len(names) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else ""
    return f"{root.joinpath(*parts)} holds: {', '.join(names[:_MOST_LISTED]) or 'nothing'}{more}."
