"""Replaying one record on each of many files, such as a year of months."""

import dataclasses
import glob
import os
import re
from pathlib import Path

from workings.core.errors import UsageError
from workings.records.record import Record
from workings.records.replay.rerun import Changes, replay_record
from workings.records.replay.result import Replay
from workings.sandbox import Sandbox

MAX_FILES = 10_000


def matching_files(pattern: str) -> list[str]:
    """The files that a pattern matches, with the numbers in their names in order.

    Raises:
        UsageError: There is none, or there are too many.
    """
    found = [pattern] if os.path.isfile(pattern) else glob.iglob(pattern, recursive=True)
    # Excel keeps a file that starts with ~$ beside each open workbook.
    files = [each for each in found if not (os.path.isdir(each) or Path(each).name[:2] == "~$")]
    if not files:
        raise UsageError(f"No file matches {pattern}. Give a pattern such as '2026/*.csv'.")
    if len(files) > MAX_FILES:
        raise UsageError(
            f"{pattern} matches {len(files):,} files, and the limit is {MAX_FILES:,}. Narrow it."
        )
    return sorted(files, key=lambda path: re.sub("[0-9]+", lambda n: n[0].zfill(20), path.lower()))


async def replay_on(
    record: Record, folder: Path | None, changes: Changes, new: dict[str, str], sandbox: Sandbox
) -> Replay:
    """Replay with some more inputs. A file that can't be read gives a failed replay."""
    changes = dataclasses.replace(changes, inputs={**changes.inputs, **new})
    try:
        return await replay_record(record, folder, changes, sandbox)
    except UsageError as error:
        return Replay(
            question=record.answer.question,
            status="failed",
            failure="unreadable_input",
            error=str(error),
        )
