"""A zip of data files, unpacked within limits. Its files are chosen like a workbook's sheets."""

import contextlib
import dataclasses
import functools
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from workings.core.errors import UsageError
from workings.core.files import PrivateFolder
from workings.core.text import did_you_mean, printable
from workings.tables.assumptions import Doubt
from workings.tables.names import distinct_names
from workings.tables.options import MAX_MB, check_options, flag
from workings.tables.readers.source import CELLS_PER_MB, MB, Source, too_large
from workings.tables.sniffing import is_plain_table, is_table_file
from workings.tables.table import Table, quoted
from workings.tables.types.columns import UnknownColumnError

MAX_MEMBERS = 1000
MAX_RATIO = 200
_ANY_RATIO_MB = 20  # a small file of repeated rows may pack very well
_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^/]|~\$|Thumbs\.db$|desktop\.ini$)")
_PACKED_AGAIN = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".tar")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class NoTablesError(UsageError):
    """An archive is sound, but none of its files is a table that can be read."""

    def __init__(self, path: str | os.PathLike[str], failures: list[str]) -> None:
        why = " ".join(failures[:3]) or "Tables are CSV, Excel, Parquet and JSON files."
        super().__init__(f"{path} holds no table that can be read. {why}")
        self.failures = failures


class Archive:
    """An open zip file whose list of files has been checked.

    Attributes:
        names: Its files, without what macOS and Windows add.
    """

    def __init__(self, file: zipfile.ZipFile, folder: Path, most_mb: float) -> None:
        _check(file, most_mb)
        self._file, self._folder = file, folder
        files = {_name_of(entry): entry for entry in file.infolist() if not entry.is_dir()}
        self._entries = {name: entry for name, entry in files.items() if not _LITTER.search(name)}
        self.names = list(self._entries)

    @contextlib.contextmanager
    def unpacked(self, name: str) -> Iterator[Path]:
        """One of its files on disk. No name from the archive decides where it goes."""
        path = self._folder / f"member{PurePosixPath(name).suffix[:12]}"
        try:
            with self._file.open(self._entries[name]) as packed, path.open("xb") as file:
                shutil.copyfileobj(packed, file)  # `zipfile` stops at the size that was declared
            yield path
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), printable(name))) from error
        finally:
            path.unlink(missing_ok=True)


def is_archive(source: Any) -> bool:
    """Whether this is the path of a zip file. A workbook is a zip too, under another ending."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".zip"


@contextlib.contextmanager
def open_archive(path: str | os.PathLike[str], most_mb: float | None) -> Iterator[Archive]:
    """Open a zip file.

    Raises:
        UsageError: It is damaged, is over a limit, or has a name that leads outside it.
    """
    folder = PrivateFolder("unpacked")
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as file:
            try:
                archive = Archive(file, folder.path, most_mb or MAX_MB)
            except UsageError as error:
                raise UsageError(printable(f"Can't unpack {path}: {error}")) from None
            yield archive
    except UsageError:
        raise
    except _DAMAGE as error:
        raise UsageError(f"Can't unpack {path}: it is damaged. Zip it again.") from error
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    finally:
        folder.close()


def read_members(
    path: str | os.PathLike[str], options: Mapping[str, Any], read: Callable[..., list[Table]]
) -> list[Table]:
    """Every table in an archive, named after its own file. `read` gives those of one file."""
    found: list[tuple[str, Table]] = []
    failures: list[str] = []
    most_mb = check_options(options).max_file_mb
    with open_archive(path, most_mb) as archive:
        chosen, options = _chosen(archive, options)
        for name in [chosen] if chosen else archive.names:
            try:
                found += [(name, table) for table in _tables_in(archive, name, options, read)]
            except UsageError as error:
                failures.append(str(error))
            # Workbooks are packed themselves, so the archive's size says little of theirs.
            if sum(table.frame.size for _, table in found) > (most := most_mb * CELLS_PER_MB):
                raise too_large(f"The tables in {path} have over {most:,.0f} cells")
    if not found:
        raise NoTablesError(path, failures)
    prefix = options.get("name")
    names = distinct_names(
        f"{prefix} {table.name}" if prefix and found[1:] else prefix or table.name
        for _, table in found
    )
    sha256 = Source(Path(path).expanduser()).sha256()
    tables = [
        dataclasses.replace(_as_member(table, member, path, sha256), name=name)
        for name, (member, table) in zip(names, found, strict=True)
    ]
    return [_warning_of(failures, tables[0]), *tables[1:]]


def read_member(
    path: str | os.PathLike[str], options: Mapping[str, Any], read: Callable[..., Table]
) -> Table:
    """The table of the file that `sheet` or `like` names, or of the archive's only data file."""
    with open_archive(path, check_options(options).max_file_mb) as archive:
        name, options = _chosen(archive, options)
        name = name or _only(archive, path, options.get("like"))
        with archive.unpacked(name) as file:
            table = read(file, **{**options, "name": options.get("name") or Path(name).stem})
    return _as_member(table, name, path, Source(Path(path).expanduser()).sha256())


def with_its_own_types(read: Callable[..., list[Any]], options: Mapping[str, Any]) -> list[Any]:
    """Read one of several files, without those of the `types` that are for another's columns."""
    try:
        return read(**options)
    except UsageError as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, UnknownColumnError):
            cause = cause.__cause__
        if not isinstance(cause, UnknownColumnError):
            raise
        types = {
            name: kind for name, kind in options["types"].items() if name.strip() != cause.column
        }
    return with_its_own_types(read, {**options, "types": types})


def _check(file: zipfile.ZipFile, most_mb: float) -> None:
    entries = file.infolist()
    files = sum(not (each.is_dir() or _LITTER.search(_name_of(each))) for each in entries)
    if files > MAX_MEMBERS:
        raise UsageError(f"it has {files:,} files, and the limit is {MAX_MEMBERS:,}. Zip fewer.")
    size = sum(entry.file_size for entry in entries)
    if size > most_mb * MB:
        raise UsageError(
            f"it unpacks to {size / MB:,.0f} MB, and the limit is {most_mb:,g} MB. "
            f"Unpack it yourself, or raise {flag('max_file_mb')}."
        )
    if size > max(_ANY_RATIO_MB * MB, MAX_RATIO * os.path.getsize(file.filename or "")):
        raise UsageError(f"it unpacks to over {MAX_RATIO} times its size. Unpack it yourself.")
    seen = set()
    for entry in entries:
        name = _name_of(entry)
        if _OUTSIDE.search(name) or stat.S_ISLNK(entry.external_attr >> 16):
            raise UsageError(f"{quoted(name)} is a link, or leads outside it. Zip plain files.")
        if name in seen and not entry.is_dir():
            raise UsageError(f"it has two files named {quoted(name)}. Zip them again.")
        if entry.flag_bits & 1:
            raise UsageError("it has a password. Unpack it yourself.")
        # The other methods can't be stopped at the declared size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UsageError("it is not packed with Deflate, the usual method. Unpack it yourself.")
        seen.add(name)


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _chosen(archive: Archive, options: Mapping[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The file that `sheet` names, as "orders.csv" or "book.xlsx/June", and the options for it."""
    sheet = str(options.get("sheet") or "")
    for name in archive.names:
        if f"{sheet}/".startswith(f"{name}/"):
            return name, {**options, "sheet": sheet[len(name) + 1 :] or None}
    return None, dict(options)


def _only(archive: Archive, path: str | os.PathLike[str], like: Any) -> str:
    """The file that an earlier table came from, though perhaps in another folder now."""
    earlier = str(like.get("member", "")) if isinstance(like, Mapping) else ""
    tables = [name for name in archive.names if is_table_file(name)]
    moved = [name for name in archive.names if Path(name).name == Path(earlier).name]
    for candidates in ([earlier] * (earlier in archive.names), moved, tables or archive.names):
        if len(candidates) == 1:
            return candidates[0]
    lacks = f"it has no {quoted(earlier)}" if earlier else "it does not hold just one table"
    raise UsageError(
        printable(f"Can't read {path}: {lacks}. {did_you_mean(earlier, archive.names[:20])} ")
        + f"Give one with {flag('sheet')}."
    )


def _tables_in(
    archive: Archive, name: str, options: Mapping[str, Any], read: Callable[..., list[Table]]
) -> list[Table]:
    if name.lower().endswith(_PACKED_AGAIN):
        raise UsageError(printable(f"{quoted(name, 200)} is packed too. Unpack it yourself."))
    if not (is_table_file(name) or name.lower().endswith((".txt", ".dat"))):
        return []
    with archive.unpacked(name) as file:
        if not (is_table_file(name) or is_plain_table(file)):
            return []
        return with_its_own_types(
            functools.partial(read, file), {**options, "name": Path(name).stem}
        )


def _as_member(table: Table, member: str, path: str | os.PathLike[str], sha256: str) -> Table:
    """The table with the archive as its source, so that it can be read from there again."""

    def within(options: Mapping[str, Any]) -> dict[str, Any]:
        sheet = options.get("sheet")
        return {**options, "sheet": f"{member}/{sheet}" if sheet else member}

    return dataclasses.replace(
        table,
        source=os.fspath(path),
        sha256=sha256,
        notes=(*table.notes, printable(f"It is {quoted(member, 200)} in the archive.")),
        options=table.options | {"member": member},
        assumptions=tuple(
            dataclasses.replace(each, options=within(each.options)) for each in table.assumptions
        ),
    )


def _warning_of(failures: list[str], table: Table) -> Table:
    """A file that was left out could be missing from a total."""
    warnings = tuple(f"A file in the archive was left out. {why}" for why in failures[:10])
    warnings += (f"{len(failures) - 10:,} more files were left out.",) * bool(failures[10:])
    told = ("Some files in the archive could not be read as tables.",) * bool(failures)
    return dataclasses.replace(
        table,
        notes=(*warnings, *table.notes),
        warnings=(*warnings, *table.warnings),
        doubts=(*(Doubt(message=each, columns=()) for each in warnings), *table.doubts),
        model_notes=(*told, *table.model_notes),
        bare_notes=(*told, *table.bare_notes),
    )
