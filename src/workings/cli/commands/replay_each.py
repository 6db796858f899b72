"""`workings replay --each`."""

import logging
import os
from pathlib import Path
from typing import Any

from workings.cli.options.reading import split_name
from workings.cli.render.batches import print_results, say_result, write_results
from workings.cli.render.outputs import check_outputs, replay_json, save_files_of
from workings.cli.render.terminal import print_json, say
from workings.core.errors import UsageError
from workings.core.loop import run_sync
from workings.records import Record
from workings.records.replay import (
    Changes,
    Replay,
    inputs_named,
    inputs_replaced_by,
    matching_files,
    replay_on,
)
from workings.sandbox import Sandbox


def replay_each(
    record: Record, folder: Path | None, changes: Changes, sandbox: Sandbox, flags: dict[str, Any]
) -> int:
    """Replay on each file that `--each` matches. Return the exit status."""
    if len(flags["each"]) > 1:
        raise UsageError("Give --each once. Name the inputs that stay the same with --file.")
    if flags["save"] or flags["rows"]:
        raise UsageError("--save and --rows are for one replay. With --each, use --out.")
    name, pattern = split_name(flags["each"][0])
    files, inputs = matching_files(os.path.expanduser(pattern)), record.answer.inputs
    check_outputs(save=None, out=flags["out"], inputs=files)
    meant = inputs_named(name, inputs) if name else inputs_replaced_by(files[0], inputs)
    names = [name] if name else [each.name for each in meant]
    for twice in changes.inputs.keys() & set(names):
        raise UsageError(f"{twice} is given with both --each and another flag. Keep one.")
    results: list[tuple[str, Replay]] = []
    saved: dict[str, list[str]] = {}
    for file in files:
        result = run_sync(replay_on(record, folder, changes, dict.fromkeys(names, file), sandbox))
        if results and result.failure == "unreadable_input" and _is_general(result, results, file):
            raise UsageError(result.error)
        result, saved[file] = save_files_of(result)
        results.append((file, result))
        if result.failure != "unreadable_input":  # how the inputs were read is said only once
            logging.getLogger("workings").setLevel(logging.WARNING)
        say_result(result, before=f"{file}: ")
        for note in result.notes:
            say(f"  Note: {note}", style="yellow")
    try:
        if flags["as_json"]:
            print_json(
                [{"file": file, **replay_json(result, saved[file])} for file, result in results]
            )
        else:
            print_results("File", results, flags["form"])
    finally:  # even if the reader of a pipe has gone
        if flags["out"]:
            write_results("File", results, flags["out"])
    return int(any(result.status != "answered" for _, result in results))


def _is_general(result: Replay, before: list[tuple[str, Replay]], file: str) -> bool:
    """Whether the fault is not a file's, as when another input is missing or a flag is wrong."""
    return all(each.error == result.error for _, each in before) and file not in str(result.error)
