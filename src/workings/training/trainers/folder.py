"""A training run's folder: its settings, its checkpoints and, in the end, the model."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from workings.core.errors import UsageError
from workings.core.files import write_atomically
from workings.models import read_json

VERSION = 1
_SETTINGS, _LOCK, _WHOLE = "training.json", ".lock", "whole"


class RunFolder:
    """Where a run keeps all that it makes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.checkpoints = self.path / "checkpoints"
        self.metrics = self.path / "metrics.jsonl"
        self.plot = self.path / "progress.png"

    @property
    def is_finished(self) -> bool:
        """Whether the model is there. Its configuration is the last file to arrive."""
        return (self.path / "config.json").is_file()

    def last_checkpoint(self) -> Path | None:
        """The latest one that was written to its end."""
        whole = (mark.parent for mark in self.checkpoints.glob(f"checkpoint-*/{_WHOLE}"))
        numbered = [each for each in whole if re.fullmatch(r"checkpoint-\d+", each.name)]
        return max(numbered, key=lambda each: int(each.name.partition("-")[2]), default=None)

    def keep_checkpoint(self, step: int) -> None:
        """Mark a checkpoint as whole, and only then delete the one before it."""
        latest = self.checkpoints / f"checkpoint-{step}"
        for file in latest.iterdir():
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        write_atomically(latest / _WHOLE, "")
        for other in self.checkpoints.glob("checkpoint-*"):
            if other != latest:
                shutil.rmtree(other, ignore_errors=True)

    @contextlib.contextmanager
    def model_arriving(self) -> Iterator[Path]:
        """Yield a folder for the model's files, and then move them into place."""
        partial = self.path / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        yield partial
        for file in sorted(partial.iterdir(), key=lambda file: file.name == "config.json"):
            shutil.rmtree(self.path / file.name, ignore_errors=True)
            file.replace(self.path / file.name)
        partial.rmdir()
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    @contextlib.contextmanager
    def claimed(self, settings: Mapping[str, Any]) -> Iterator[None]:
        """Hold the folder for a run with these settings, new or resumed.

        Raises:
            UsageError: It is in use, can't be written, or holds something else.
        """
        with contextlib.ExitStack() as stack:
            try:
                self._check_is_ours()
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self.path / _LOCK, timeout=0))
            except filelock.Timeout:
                raise UsageError(
                    f"Another run is training in {self.path}. Wait for it, or choose another --out."
                ) from None
            except OSError as error:
                raise UsageError(
                    f"Can't write to {self.path}: {error.strerror}. Choose another --out."
                ) from error
            settings = json.loads(json.dumps({"version": VERSION, **settings}))
            if self.is_finished or self.last_checkpoint():
                self._check_is_same(settings)
            else:  # a run with no progress may restart with other settings
                write_atomically(self.path / _SETTINGS, json.dumps(settings, indent=2) + "\n")
            yield

    def _check_is_ours(self) -> None:
        names = {file.name for file in self.path.iterdir()} if self.path.exists() else set()
        if names - {_LOCK} and "method" not in read_json(self.path / _SETTINGS):
            raise UsageError(f"{self.path} holds other files. Give --out a new or empty folder.")

    def _check_is_same(self, settings: Mapping[str, Any]) -> None:
        before = read_json(self.path / _SETTINGS)
        if before.get("version") != VERSION:
            raise UsageError(f"{self.path} is from a later version of Workings. Upgrade Workings.")
        changes = [
            f"{name} was {before.get(name)!s:.80}, and is now {now!s:.80}"
            for name, now in settings.items()
            if before.get(name) != now
        ]
        if changes:
            raise UsageError(
                f"{self.path} holds a run with other settings: {'; '.join(changes[:4])}. "
                "Use the same ones to resume it, or another --out to start afresh."
            )
