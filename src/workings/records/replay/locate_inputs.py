"""Finding a record's inputs: those that the caller names, and those that lie beside it."""

import hashlib
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.text import did_you_mean
from workings.inputs import Sources, open_sources
from workings.sandbox import Sandbox


def open_inputs(
    inputs: Sequence[Input],
    given: Mapping[str, Any],
    folder: Path | None,
    *,
    sandbox: Sandbox,
    reading: Mapping[str, Any] | None = None,
) -> Sources:
    """Open each input from what is `given` under its name, or else from the record's folder.

    Raises:
        UsageError: A name is unknown, or an input can't be found or read.
    """
    chosen = {each.name: item for name, item in given.items() for each in _named(name, inputs)}
    chosen |= {each.name: given[each.name] for each in inputs if each.name in given}
    beside = {
        each.name: _beside(each, folder)
        for each in inputs
        if each.name not in chosen and not is_server(each)
    }
    found = chosen | beside

    def of_kind(kind: str) -> dict[str, Any]:
        return {e.name: found[e.name] for e in inputs if e.kind == kind and e.name in found}

    sources = open_sources(
        tables=of_kind("table"),
        files=of_kind("file"),
        db=next(iter(of_kind("database").values()), None),
        sandbox=sandbox,
        like=inputs,
        reading=reading,
    )
    hashes = {each.name: each.sha256 for each in inputs}
    for each in sources.inputs:
        if each.name in beside and each.sha256 != hashes[each.name]:
            raise UsageError(f"{each.source} changed while it was being read. Try again.")
    return sources


def gathered(tables: Any, files: Any, db: Any) -> dict[str, Any]:
    """The caller's three kinds of input under their names."""
    for what, named in (("tables", tables), ("files", files)):
        if not isinstance(named, Mapping | None):
            raise UsageError(f"{what}= takes a mapping from the record's names to their new data.")
    return {**(files or {}), **(tables or {}), **({} if db is None else {"db": db})}


def is_server(recorded: Input) -> bool:
    """Whether an input is a database server, whose answers the record holds."""
    return recorded.kind == "database" and recorded.details.get("engine") == "postgresql"


def _named(name: str, inputs: Sequence[Input]) -> list[Input]:
    """The input of this name, or all that came from a file of this name, such as its sheets."""
    found = [each for each in inputs if each.name == name] or [
        each for each in inputs if each.source and name in (each.source, Path(each.source).stem)
    ]
    if found:
        return found
    names = [each.name for each in inputs]
    hint = did_you_mean(str(name), names) if names else "It reads no file, table or database."
    raise UsageError(f"The record has no input named '{name}'. {hint}")


def _beside(recorded: Input, folder: Path | None) -> Path:
    """A record may be a stranger's: it can name only a plain file beside it, and by its hash."""
    name, source = recorded.name, recorded.source
    flag = "--db PATH" if recorded.kind == "database" else f"--file {name}=PATH"
    argument = {"table": "tables", "file": "files", "database": "db"}[recorded.kind]
    mend = f"{flag} ({argument}= in Python)"
    origin = f"which was {source}" if source else "which came from memory"
    needs = f"The record needs the {recorded.kind} '{name}', {origin}."
    is_bare = source.isprintable() and source.strip(".") and not set(source) & set("/\\:")
    if folder is None or not is_bare:
        raise UsageError(f"{needs} Pass it with {mend}.")
    path = folder / source
    if not os.path.lexists(path):
        raise UsageError(f"{needs} Put that beside the record, or pass it with {mend}.")
    sha256 = _hash_of_plain_file(path)
    if sha256 is None:
        raise UsageError(f"{needs} {path} is a link, or no readable file. Pass it with {mend}.")
    has_log = recorded.kind == "database" and os.path.lexists(f"{path}.wal")  # read with it
    if sha256 != recorded.sha256 or has_log:
        raise UsageError(
            f"{needs} {path} has changed since: its hash differs. "
            f"To run on it all the same, or on the original, name it with {mend}."
        )
    return path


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
