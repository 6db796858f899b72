"""The public ways to run a record: once, or as a function."""

import asyncio
import dataclasses
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, TypeAlias, TypedDict, Unpack

from workings.core.answers import Answer
from workings.core.errors import NoValueError, UsageError
from workings.core.loop import run_sync
from workings.core.text import did_you_mean
from workings.records.record import opened
from workings.records.replay.locate_inputs import gathered
from workings.records.replay.parameters import named_inputs
from workings.records.replay.rerun import Changes, executions_of, replay_record
from workings.records.replay.result import Replay
from workings.sandbox import Sandbox
from workings.tools import Tools, as_tools

RecordLike: TypeAlias = str | os.PathLike[str] | Answer
log = logging.getLogger("workings")


class ReplayOptions(TypedDict, total=False):
    """What may be different this time.

    Attributes:
        tables, files, documents, db: Inputs under the record's names. One that is not given must
            lie beside the record, with its recorded name and hash.
        set: New values for the program's named inputs, such as `{"price": 12.5}`.
        now: The time that the program sees. By default, the recorded one.
        tools: Functions to call afresh. Any other tool is served from the record.
        force: Go on though the new data is not what the program relied on.
        audit: False leaves out the audit. By default, as your settings and the record's say.
        sandbox: Where to run. By default, one by your own settings, never the record's.
    """

    tables: Mapping[str, Any] | None
    files: Mapping[str, Any] | None
    documents: Sequence[str | os.PathLike[str]] | Mapping[str, Any] | None
    db: Any
    set: Mapping[str, Any] | None
    now: datetime | date | None
    tools: Tools | None
    force: bool
    audit: bool | None
    sandbox: Sandbox | None


def replay(record: RecordLike, **options: Unpack[ReplayOptions]) -> Replay:
    """Run the programs of a saved record, or of an answer, again without the model.

    If the result differs, or the replay stops on changed data, the `Replay` says so. Neither of
    those raises an error.

    Raises:
        UsageError: The record can't be read, an input is missing, or an option is wrong.
        SandboxUnavailableError: The sandbox can't start or isolate.
    """
    return run_sync(replay_async(record, **options))


async def replay_async(record: RecordLike, **options: Unpack[ReplayOptions]) -> Replay:
    """The same as `replay`."""
    changes = _changes(options)
    found, folder = await asyncio.to_thread(opened, record)
    return await replay_record(found, folder, changes, options.get("sandbox"))


def as_function(record: RecordLike, **options: Unpack[ReplayOptions]) -> Callable[..., Any]:
    """Return a function that replays a record and gives its value.

    Its keyword arguments are the record's inputs, and the program's named ones: for example
    `total(invoices="dec.csv", rate=0.19)`. It raises NoValueError if the replay stops or fails.
    `options` hold for every call.
    """
    usual = _changes(options)
    found, folder = opened(record)
    data = [each.name for each in found.answer.inputs]
    values = named_inputs([each.program for each in executions_of(found.answer)])
    said: set[str] = set()

    def function(**arguments: Any) -> Any:
        for name in arguments.keys() - {*data, *values}:
            takes = ", ".join((*data, *values)) or "nothing"
            raise UsageError(f"The record has no input named '{name}'. It takes: {takes}.")
        changes = dataclasses.replace(
            usual,
            inputs={**usual.inputs, **{n: v for n, v in arguments.items() if n in data}},
            values={**usual.values, **{n: v for n, v in arguments.items() if n not in data}},
        )
        result = run_sync(replay_record(found, folder, changes, options.get("sandbox")))
        if result.status != "answered":
            raise NoValueError(f"There is no answer: {result.error}")
        doubts = (finding.message for finding in result.findings if finding.advice)
        for note in (*result.notes, *(() if result.changes else result.differences), *doubts):
            if note not in said:  # a bare value has nowhere else to carry it
                said.add(note)
                log.warning("%s", note)
        return result.value

    listed = (*data, *(f"{name}={text[:40]}" for name, text in values.items()))
    function.__doc__ = f"{found.answer.question}\n\nTakes: {', '.join(listed) or 'nothing'}"
    return function


def _changes(options: ReplayOptions) -> Changes:
    known = ReplayOptions.__annotations__
    for name in options.keys() - known.keys():
        raise UsageError(f"There is no option '{name}'. {did_you_mean(name, known)}")
    return Changes(
        inputs=gathered(*(options.get(name) for name in ("tables", "files", "db", "documents"))),
        values=options.get("set") or {},
        tools=as_tools(options.get("tools")),
        now=options.get("now"),
        force=bool(options.get("force")),
        audit=options.get("audit"),
    )
