"""The file that `Chat.save` writes: a chat's inputs, and a record of each of its answers."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

from workings.core.answers import Answer, Input
from workings.core.errors import UsageError
from workings.core.files import read_text, write_atomically
from workings.core.stored import from_json, refuse_newer, to_json
from workings.records import Record, record_data
from workings.records.replay import gathered, open_inputs
from workings.sandbox import Sandbox
from workings.solver.options import DataOptions

FORMAT = "workings-chat"
VERSION = 1
MAX_MB = 256


@dataclass(frozen=True, slots=True, kw_only=True)
class SavedChat:
    format: Literal["workings-chat"]
    version: Literal[1]
    inputs: tuple[Input, ...]
    records: tuple[Record, ...]


def save_chat(
    path: str | os.PathLike[str], inputs: Sequence[Input], answers: Sequence[Answer]
) -> None:
    """Write the file whole, or leave it as it was."""
    data = {
        "format": FORMAT,
        "version": VERSION,
        "inputs": [to_json(each) for each in inputs],
        "records": [record_data(each) for each in answers],
    }
    text = f"{json.dumps(data, allow_nan=False)}\n"
    if len(text) > MAX_MB * 2**20:
        raise UsageError(
            f"The chat would take over {MAX_MB} MB, the most that can be opened again. "
            "Save the answers that you need as records."
        )
    write_atomically(path, text)


def load_chat(path: str | os.PathLike[str]) -> SavedChat:
    """Read a saved chat, which may be a stranger's. Nothing in it is run.

    Raises:
        UsageError: It is missing, damaged, of another kind, or from a newer Workings.
    """
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"resume= takes the path of a saved chat, not {type(path).__name__}.")
    text = read_text(path, what="the chat", max_mb=MAX_MB)
    try:
        return _parsed(json.loads(text))
    except UsageError as error:
        why = str(error)
    except (ValueError, RecursionError):
        why = "it is cut short, or is not JSON. Save or copy it again."
    raise UsageError(f"Can't read the chat {path}: {why}")


def data_for(saved: SavedChat, given: DataOptions, folder: Path, sandbox: Sandbox) -> DataOptions:
    """The caller's data, and whatever else the chat had, found as a replay finds it.

    Raises:
        UsageError: An input was not given, and does not lie unchanged in the folder.
    """
    data: Any = dict(given)
    named = gathered(data.get("tables"), data.get("files"), data.get("db"))
    had = {each.name for each in saved.inputs}
    tables = [each for each in saved.inputs if each.kind == "table"]
    others = [
        each
        for each in saved.inputs
        if each.kind != "table" and each.name not in named
        if each.kind != "document" or not data.get("documents")
    ]
    again = {name: each for name, each in (data.get("tables") or {}).items() if name in had}
    # A document is needed here though no program opens it, since the model reads it.
    code = " ".join(f"'{each.name}'" for each in others)
    sources = open_inputs([*tables, *others], again, folder, sandbox=sandbox, code=code)
    data["tables"] = {**(data.get("tables") or {})} | {
        t.input.name: t.table for t in sources.tables
    }
    for each in others:
        if each.details.get("engine") == "postgresql":
            raise UsageError("The chat needs its database server. Pass it with --db (db=).")
        if each.kind == "database":
            data["db"] = folder / each.source
        elif "member" not in each.details:
            argument = f"{each.kind}s"
            data[argument] = {**(data.get(argument) or {}), each.name: folder / each.source}
    return cast(DataOptions, data)


def _parsed(data: Any) -> SavedChat:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise UsageError("it is not a saved chat. Make one with chat.save() or --resume.")
    refuse_newer(data.get("version"), VERSION)
    try:
        saved: SavedChat = from_json(SavedChat, data)
    except UsageError as error:
        raise UsageError(f"it is damaged at {error}. Use the original.") from None
    try:
        json.dumps(to_json(saved), allow_nan=False)  # or the chat could not be saved again
    except ValueError:
        raise UsageError("it is damaged, for a number is not finite. Use the original.") from None
    return saved
