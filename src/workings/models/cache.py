"""The opt-in cache of replies: one SQLite file, which any number of processes may share."""

import asyncio
import contextlib
import dataclasses
import functools
import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workings.core.chat import Completion, Model, Request, Usage
from workings.core.files import cache_dir
from workings.core.stored import from_json, to_json

log = logging.getLogger("workings")

VERSION = 1  # in the file's name, so that two releases on one machine each keep their own
MAX_BYTES = 256 * 2**20
_WAIT_SECONDS = 30  # for another process's write


def request_key(model: Model, request: Request) -> str:
    """A hash of all that a reply depends on, so that no prompt or address is stored."""
    asked = dataclasses.asdict(dataclasses.replace(request, is_complete=None))
    identity = getattr(model, "identity", model.name)
    return hashlib.sha256(json.dumps([identity, asked], sort_keys=True).encode()).hexdigest()


async def cached_reply(model: Model, key: str) -> Completion | None:
    """The reply that is kept under this key, as one that cost nothing."""
    if (kept := await asyncio.to_thread(_read, key)) is None:
        return None
    try:
        entry = json.loads(kept)
        completion: Completion = from_json(Completion, entry["completion"])
        reasoning = entry["carried"]
    except (ValueError, LookupError, TypeError):
        return None  # a fresh reply will replace it
    if reasoning and (carry := getattr(model, "carry", None)):
        carry(completion.function_calls[0], reasoning)
    return dataclasses.replace(completion, usage=Usage(cost=0.0))


async def cache_reply(model: Model, key: str, completion: Completion) -> None:
    """Keep a reply, with any reasoning that its provider will want back in the next turn."""
    carried: dict[Any, Any] = getattr(model, "carried", {})
    reasoning = carried.get(next(iter(completion.function_calls), None))
    entry = json.dumps({"completion": to_json(completion), "carried": reasoning})
    await asyncio.to_thread(_write, key, entry)


def _read(key: str) -> str | None:
    with _forgiving(), _database() as database:
        database.execute("UPDATE replies SET used = ? WHERE key = ?", (time.time(), key))
        for (entry,) in database.execute("SELECT entry FROM replies WHERE key = ?", (key,)):
            return str(entry)
    return None


def _write(key: str, entry: str) -> None:
    with _forgiving(), _database() as database:
        database.execute("REPLACE INTO replies VALUES (?, ?, ?)", (key, time.time(), entry))
        oldest = "DELETE FROM replies WHERE key = (SELECT key FROM replies ORDER BY used LIMIT 1)"
        while _bytes_in_use(database) > MAX_BYTES and database.execute(oldest).rowcount:
            pass


def _bytes_in_use(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


@contextlib.contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. No connection is kept, so none is shared between threads or forks."""
    folder = _folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Whoever can write here chooses the programs that answer our questions.
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError("it belongs to another user")
    folder.chmod(0o700)
    file = folder / f"v{VERSION}.sqlite3"
    # Only if it is new: closing a file drops the locks that our other threads have on it.
    with contextlib.suppress(FileExistsError):
        file.touch(mode=0o600, exist_ok=False)
    with contextlib.closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, used, entry)")
        database.execute("CREATE INDEX IF NOT EXISTS by_use ON replies (used)")
        yield database


def _folder() -> Path:
    return cache_dir() / "replies"


@contextlib.contextmanager
def _forgiving() -> Iterator[None]:
    """A cache that fails must not cost the user an answer."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        _warn_once(_folder(), getattr(error, "strerror", None) or str(error))


@functools.cache
def _warn_once(folder: Path, why: str) -> None:
    log.warning(
        "Replies can't be cached in %s: %s. Delete that folder, or set WORKINGS_CACHE_DIR.",
        folder,
        why,
    )
