"""A run's folder: `run.json`, and `results.jsonl` with a line for each finished trial."""

import contextlib
import json
import logging
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import filelock

from workings.core.errors import UsageError
from workings.core.files import cache_dir, read_text, write_atomically
from workings.core.stored import STEPS_VERSION, from_json, to_json
from workings.evals.data.problems import MAX_PROBLEMS
from workings.evals.manifest import LOG_VERSION, Manifest
from workings.evals.trials import OUTCOMES, Result

log = logging.getLogger("workings")

_SECONDS_BETWEEN_SYNCS = 1.0


class Log:
    """A run on disk. It can be read while another process adds to it.

    Raises:
        UsageError: The folder holds no run, or one from a later version of Workings.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if self.folder.name in ("run.json", "results.jsonl") and os.path.isfile(self.folder):
            self.folder = self.folder.parent
        self.manifest = _read_manifest(self.folder)
        self._path = self.folder / "results.jsonl"
        self._damaged: set[int] = set()

    def __iter__(self) -> Iterator[Result]:
        return (result for _, result in self.with_offsets())

    def with_offsets(self) -> Iterator[tuple[int, Result]]:
        """Yield each result, and where `at` will find it again."""
        if not os.path.exists(self._path):
            return
        with self._open() as file:
            offset = 0
            for number, line in enumerate(file, 1):
                # A last line with no end is being written, or was when its process died.
                if line.endswith(b"\n") and (result := self._parse(line, number)):
                    yield offset, result
                offset += len(line)

    def at(self, offset: int) -> Result:
        """Read one result."""
        with self._open() as file:
            file.seek(offset)
            return from_json(Result, json.loads(file.readline()))

    def _open(self) -> BinaryIO:
        try:
            return self._path.open("rb")
        except OSError as error:
            raise UsageError(f"Can't read {self._path}: {error.strerror}. Check it.") from error

    def _parse(self, line: bytes, number: int) -> Result | None:
        with contextlib.suppress(ValueError, RecursionError):
            result: Result = from_json(Result, json.loads(line))
            index, strategy, attempt = result.key
            planned = strategy in self.manifest.strategies and 0 <= attempt < self.manifest.attempts
            if planned and 0 <= index < MAX_PROBLEMS and result.outcome in OUTCOMES:
                return result
        if line.strip() and number not in self._damaged:
            self._damaged.add(number)
            log.warning("Line %d of %s is damaged, and is left out.", number, self._path)
        return None


@contextlib.contextmanager
def writing(folder: Path, manifest: Manifest) -> Iterator[tuple[Log, Callable[[Result], None]]]:
    """Start a run in `folder`, or resume the one there. Yield it, and what adds a result to it.

    Raises:
        UsageError: The folder is in use, can't be written, or holds a run with other settings.
    """
    with contextlib.ExitStack() as stack:
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / ".lock", timeout=0, thread_local=False))
            if holds_results(folder):
                manifest = _resumed(folder, manifest)
            elif (folder / "run.json").exists():
                _read_manifest(folder)  # another program's file of that name must not be replaced
            write_atomically(folder / "run.json", json.dumps(to_json(manifest), indent=2) + "\n")
            file = stack.enter_context((folder / "results.jsonl").open("a+b", buffering=0))
            _drop_torn_line(file)
        synced = 0.0

        def append(result: Result) -> None:
            nonlocal synced
            unwritten = json.dumps(to_json(result), separators=(",", ":")).encode() + b"\n"
            with _explained(folder):
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
                if time.monotonic() - synced > _SECONDS_BETWEEN_SYNCS:
                    os.fsync(file.fileno())
                    synced = time.monotonic()

        yield Log(folder), append


def new_run_folder(dataset: str) -> Path:
    """A place in the cache, for a run that was given none."""
    stem = re.sub(r"[^\w-]", "_", dataset)[:40]
    return cache_dir() / "runs" / f"{stem}-{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(2)}"


def holds_results(folder: Path) -> bool:
    """Whether a run in `folder` has got anywhere. One that has not binds nobody to its settings."""
    path = folder / "results.jsonl"
    return os.path.exists(path) and os.path.getsize(path) > 0


def _resumed(folder: Path, manifest: Manifest) -> Manifest:
    if not (folder / "run.json").exists():
        raise UsageError(f"{folder} has a results.jsonl but no run.json. Choose another --out.")
    return _read_manifest(folder).extended(manifest, folder)


@contextlib.contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise UsageError(
            f"Another evaluation is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Can't write to {folder}: {error.strerror}. Mend that, or choose another --out. "
            "Whatever is finished there is kept."
        ) from error


def _drop_torn_line(file: BinaryIO) -> None:
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - 2**16))
        end = start + file.read(end - start).rfind(b"\n") + 1
        if end > start:
            break
    file.truncate(end)


def _read_manifest(folder: Path) -> Manifest:
    path = folder / "run.json"
    if not os.path.exists(path):
        raise UsageError(f"There is no run in {folder}. Name the --out folder of an evaluation.")
    text = read_text(path, what="the run")
    try:
        data = json.loads(text)
        newer = data["version"] > LOG_VERSION or data["steps_version"] > STEPS_VERSION
        if not newer:
            return from_json(Manifest, data)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} does not describe a run ({error}). Check the folder.") from None
    raise UsageError(f"{path} was written by a later version of Workings. Upgrade Workings.")
