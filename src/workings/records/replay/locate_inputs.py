"""Finding a record's inputs: those that the caller names, and those that lie beside it."""

import dataclasses
import hashlib
import os
import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.inputs import Sources, file_engine, open_sources
from workings.records.replay.input_names import inputs_named
from workings.sandbox import Sandbox, is_safe_name


def open_inputs(
    inputs: Sequence[Input],
    given: Mapping[str, Any],
    folder: Path | None,
    *,
    sandbox: Sandbox,
    reading: Mapping[str, Any] | None = None,
    code: str = "",
) -> Sources:
    """Open each input from what is `given` under its name, or else from the record's folder.

    A document's text was for the model, so it is needed only if the `code` names its file.

    Raises:
        UsageError: A name is unknown, or an input can't be found or read.
    """
    names = {each.name for each in inputs}
    chosen = {
        each.name: item
        for name, item in given.items()
        for each in inputs_named(name, inputs)
        if not (name in names and each.name != name) or _has_ending_of(item, each)
    }
    chosen |= {each.name: given[each.name] for each in inputs if each.name in given}
    chosen = _with_their_files(chosen, inputs)
    beside = {
        each.name: _beside(each, folder)
        for each in inputs
        if each.name not in chosen and _is_needed(each, folder, code)
    }
    found = chosen | beside

    def of_kind(*kinds: str) -> dict[str, Any]:
        wanted = (e.name for e in inputs if e.kind in kinds and "member" not in e.details)
        return {name: found[name] for name in wanted if name in found}

    sources = open_sources(
        tables=of_kind("table"),
        files=of_kind("file", "document"),
        db=next(iter(of_kind("database").values()), None),
        sandbox=sandbox,
        like=inputs,
        reading=reading,
    )
    opened = {each.name: each for each in sources.inputs}
    for each in inputs:
        if each.name in beside and opened[each.name].sha256 != each.sha256:
            raise _changed(each, beside[each.name])
    documents = {each.name: _document(each, opened) for each in inputs if each.kind == "document"}
    return dataclasses.replace(sources, inputs=tuple((opened | documents).values()))


def gathered(tables: Any, files: Any, db: Any, documents: Any = None) -> dict[str, Any]:
    """The caller's inputs under their names. A document in a list goes by its file's."""
    for what, named in (("tables", tables), ("files", files)):
        if not isinstance(named, Mapping | None):
            raise UsageError(f"{what}= takes a mapping from the record's names to their new data.")
    if not isinstance(documents, Mapping | None):
        paths = documents if isinstance(documents, list | tuple) else [documents]
        documents = {Path(str(path)).name: path for path in paths}
    return {
        **(documents or {}),
        **(files or {}),
        **(tables or {}),
        **({} if db is None else {"db": db}),
    }


def is_server(recorded: Input) -> bool:
    """Whether an input is a database server, whose answers the record holds."""
    return recorded.kind == "database" and recorded.details.get("engine") == "postgresql"


def opens(code: str, document: Input) -> bool:
    """Whether a program names a document's file, other than in a comment."""
    return bool(re.search(rf"""['"/]{re.escape(document.name)}['"]""", code))


def _has_ending_of(given: Any, recorded: Input) -> bool:
    """A new workbook replaces the other sheets of the old one too, and a CSV file does not."""
    is_path = isinstance(given, str | os.PathLike)
    return is_path and Path(given).suffix.lower() == Path(recorded.source).suffix.lower()


def _with_their_files(chosen: dict[str, Any], inputs: Sequence[Input]) -> dict[str, Any]:
    """A zip or text file is both a file and some tables. A new one takes the place of both."""
    for file in (each for each in inputs if each.kind == "file" and each.source):
        same = [each for each in inputs if (each.source, each.sha256) == (file.source, file.sha256)]
        paths = (chosen.get(each.name) for each in same)
        for path in (each for each in paths if _has_ending_of(each, file)):
            chosen = {each.name: path for each in same} | chosen
    return chosen


def _is_needed(recorded: Input, folder: Path | None, code: str) -> bool:
    """A document that does lie beside the record is looked at, in case it has changed."""
    if recorded.kind != "document":
        return not is_server(recorded)
    is_there = folder and _is_bare(recorded.source) and os.path.lexists(folder / recorded.source)
    return "member" not in recorded.details and bool(is_there or opens(code, recorded))


def _document(recorded: Input, opened: Mapping[str, Input]) -> Input:
    """What the model was shown stays on record, with the hash of the file that was found now."""
    name = recorded.name.removesuffix(f"/{recorded.details.get('member')}")  # its archive
    new = opened.get(name, recorded)
    return dataclasses.replace(recorded, source=new.source, sha256=new.sha256)


def _beside(recorded: Input, folder: Path | None) -> Path:
    """A record may be a stranger's: it can name only a plain file beside it, and by its hash."""
    needs, mend = _need(recorded)
    if folder is None or not _is_bare(recorded.source):
        raise UsageError(f"{needs} Pass it with {mend}.")
    path = folder / recorded.source
    if not os.path.lexists(path):
        raise UsageError(f"{needs} Put that beside the record, or pass it with {mend}.")
    sha256, log = _hash_of_plain_file(path), Path(f"{path}-wal")
    if sha256 is None or log.is_symlink():
        raise UsageError(f"{needs} {path} is a link, or no readable file. Pass it with {mend}.")
    # With SQLite's log, the hash is that of a snapshot, and is checked once that has been taken.
    differs = sha256 != recorded.sha256 and not (log.is_file() and file_engine(path) == "sqlite")
    if differs or (recorded.kind == "database" and os.path.lexists(f"{path}.wal")):
        raise _changed(recorded, path)
    return path


def _is_bare(name: str) -> bool:
    return is_safe_name(name) and not set(name) & set("/:")


def _need(recorded: Input) -> tuple[str, str]:
    """That the record needs an input, and the way to pass it."""
    flag = "--db PATH" if recorded.kind == "database" else f"--file {recorded.name}=PATH"
    argument = {"table": "tables", "database": "db"}.get(recorded.kind, "files")
    origin = f"which was {recorded.source}" if recorded.source else "which came from memory"
    needs = f"The record needs the {recorded.kind} '{recorded.name}', {origin}."
    return needs, f"{flag} ({argument}= in Python)"


def _changed(recorded: Input, path: Path) -> UsageError:
    needs, mend = _need(recorded)
    return UsageError(
        f"{needs} {path} has changed since: its hash differs. "
        f"To run on it all the same, or on the original, name it with {mend}."
    )


def _hash_of_plain_file(path: Path) -> str | None:
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        if not stat.S_ISREG(path.lstat().st_mode):  # even opening a device can act
            return None
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            is_plain = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return hashlib.file_digest(file, "sha256").hexdigest() if is_plain else None
    except OSError:
        return None
