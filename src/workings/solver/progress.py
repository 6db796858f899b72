"""The file that keeps the answers of a run of many questions, so that the run can resume."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import write_atomically
from workings.core.stored import from_json
from workings.records import record_data

FORMAT = "workings-progress"
VERSION = 1


class Progress:
    """JSON Lines: a header, and then an answer on each line, under a key for all that it rests on.

    Opening it drops the answers whose keys are not `wanted`, and a line that a crash cut short.

    Raises:
        UsageError: The file is something else, is from a newer Workings, or can't be written.
    """

    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        self.path = path
        self.answers: dict[str, Answer] = {}
        kept = {}
        for line in self._lines():
            entry = _object_in(line)
            try:
                if isinstance(key := entry.get("key"), str) and key in wanted:
                    self.answers[key], kept[key] = from_json(Answer, entry.get("answer")), line
            except UsageError:
                continue  # its question is asked again
        header = json.dumps({"format": FORMAT, "version": VERSION}).encode()
        is_new = not path.exists()
        write_atomically(path, b"\n".join([header, *kept.values(), b""]))
        if is_new:
            path.chmod(0o600)  # it holds some of the data, as a record does

    def add(self, key: str, answer: Answer) -> None:
        """Store an answer, before anybody is shown it."""
        line = json.dumps({"key": key, "answer": record_data(answer)["answer"]})
        try:
            with self.path.open("ab") as file:
                file.write(f"{line}\n".encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UsageError(
                f"Can't write {self.path}: {error.strerror}. Mend that, and run this again."
            ) from error

    def _lines(self) -> list[bytes]:
        try:
            first, *lines = self.path.read_bytes().splitlines() or [b""]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise UsageError(f"Can't read {self.path}: {error.strerror}. Move it.") from error
        header = _object_in(first)
        if (first or lines) and header.get("format") != FORMAT:
            raise UsageError(
                f"{self.path} is not a progress file. Move it, or choose another --out."
            )
        if header and header.get("version") != VERSION:
            raise UsageError(
                f"{self.path} is from a newer Workings. Upgrade, or delete it to start afresh."
            )
        return lines


def _object_in(line: bytes) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
