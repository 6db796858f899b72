"""Fetching a file by URL: resumable, checked, and safe to start from several processes at once."""

import asyncio
import contextlib
import errno
import logging
import re
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from workings.core.errors import UnavailableError
from workings.core.files import file_sha256
from workings.core.web import http_client

if TYPE_CHECKING:
    import httpx2

log = logging.getLogger("workings")

_PAUSES = (0.5, 2.0)  # before each new try, for as long as no try gains a byte
_QUIET_BELOW = 2**20


class RefusedError(UnavailableError):
    """The server is up, and will not give this file (401, 403 or 404)."""


class UnreachableError(UnavailableError):
    """The server gave no usable answer. It may later."""


async def download(
    url: str,
    target: Path,
    *,
    sha256: str | None = None,
    label: str | None = None,
) -> Path:
    """Fetch `url` to `target`, unless that exists. It appears only when whole and checked.

    What an interrupted call fetched is kept, and the next call goes on from there.

    Raises:
        RefusedError: The server will not give the file.
        UnreachableError: The network or the server is down.
        UnavailableError: The disk is full, or the content has another SHA-256.
    """
    if target.is_file():
        return target
    label = label or target.name
    with disk_errors(target.parent):
        async with locked(target, waiting_for=f"download {label}"):
            if target.is_file():
                return target
            partial = target.with_name(f"{target.name}.partial")
            resumed = partial.exists()
            while True:
                await _fetch_persistently(url, partial, label)
                if (
                    sha256 is None
                    or await asyncio.to_thread(file_sha256, partial) == sha256.lower()
                ):
                    return partial.replace(target)
                partial.unlink()
                if not resumed:  # else the old part may be to blame, so start afresh once
                    raise UnavailableError(
                        f"{label} from {host_of(url)} does not have the expected SHA-256, so it "
                        "was deleted. Try again; if it repeats, the server's copy has changed."
                    )
                resumed = False


@contextlib.asynccontextmanager
async def locked(path: Path, *, waiting_for: str | None = None) -> AsyncIterator[None]:
    """Be the only task, in any process, that is making `path`."""
    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)
    while True:
        try:
            lock.acquire(timeout=0)
            break
        except filelock.Timeout:
            if waiting_for:
                log.info("Waiting for another process to %s.", waiting_for)
            waiting_for = None
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    """Turn a failure to write in the cache into an error that says what to do."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise UnavailableError(
            f"Can't write in {folder}: {'the disk is full' if full else error.strerror}"
            f"{''.join(getattr(error, '__notes__', ()))}. "
            f"{'Free some space' if full else 'Mend that'}, or set WORKINGS_CACHE_DIR to another "
            "place. What was downloaded so far is kept."
        ) from error


def require_space(folder: Path, size: int) -> None:
    """Fail now, as a full disk would later, if `size` bytes will not fit."""
    if size > (free := shutil.disk_usage(folder).free):
        error = OSError(errno.ENOSPC, "No space left on device")
        error.add_note(f" ({size_in_words(size)} needed, {size_in_words(free)} free)")
        raise error


@contextlib.contextmanager
def progress(action: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Show the progress of a long job on standard error. Yields a function that adds bytes."""
    if total is not None and total < _QUIET_BELOW:
        yield lambda count: None
        return
    size = f" ({size_in_words(total)})" if total else ""
    print(f"{action}{size}{', resuming' if done else ''}", file=sys.stderr, flush=True)
    redraws = sys.stderr.isatty()
    step = 1 if redraws else 25  # a log gets a few lines, and a terminal one that changes
    shown = 100 * done // total // step if total else 0

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        if total and total > 20 * _QUIET_BELOW and (percent := 100 * done // total) // step > shown:
            shown = percent // step
            bar = f"{'#' * (percent // 4):.<25} " if redraws else ""
            line = f"  {bar}{percent}%, {size_in_words(done)}"
            print(f"\r{line}\x1b[K" if redraws else line, end="\n" * (not redraws), file=sys.stderr)
            sys.stderr.flush()

    try:
        yield advance
    finally:
        if redraws:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def size_in_words(size: int) -> str:
    """Write a number of bytes as a download page would."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.{int(size < 1e7)}f} MB"


def host_of(url: str) -> str:
    """The host and port of a URL, without any credentials in it."""
    return urlsplit(url).netloc.rpartition("@")[2]


@contextlib.asynccontextmanager
async def _web_client(url: str, label: str) -> AsyncIterator["httpx2.AsyncClient"]:
    """An HTTP client whose failures become `UnreachableError`."""
    import httpx2

    try:
        async with http_client(
            httpx2.AsyncClient,
            follow_redirects=True,
            timeout=httpx2.Timeout(300, connect=15),
            headers={"Accept-Encoding": "identity", "User-Agent": "workings"},
        ) as client:
            yield client
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UnreachableError(
            f"Can't download {label} from {host_of(url)}: {str(error) or type(error).__name__}. "
            "Check the network and try again; a download goes on from where it stopped."
        ) from None


def _check_status(status: int, url: str, label: str) -> None:
    """Raise the right error for an HTTP status that is one."""
    problem = f"{host_of(url)} answered HTTP {status} for {label}."
    if status in (401, 403, 404):
        raise RefusedError(f"{problem} Check the name, and that you have access to it.")
    if status >= 400:
        raise UnreachableError(f"{problem} Try again later.")


async def _fetch_persistently(url: str, partial: Path, label: str) -> None:
    pauses, most = iter(_PAUSES), _size(partial)
    while True:
        try:
            return await _fetch_rest(url, partial, label)
        except UnreachableError:
            if _size(partial) > most:
                pauses, most = iter(_PAUSES), _size(partial)
            if (pause := next(pauses, None)) is None:
                raise
            await asyncio.sleep(pause)


async def _fetch_rest(url: str, partial: Path, label: str) -> None:
    have = _size(partial)
    wanted = {"Range": f"bytes={have}-"} if have else {}
    async with (
        _web_client(url, label) as client,
        client.stream("GET", url, headers=wanted) as reply,
    ):
        span = reply.headers.get("Content-Range", "")
        if have and reply.status_code == 416 and span == f"bytes */{have}":
            return None
        wrong_part = reply.status_code == 206 and not re.match(f"bytes {have}-", span)
        if have and (reply.status_code == 416 or wrong_part):
            partial.unlink()
            return await _fetch_rest(url, partial, label)
        _check_status(reply.status_code, url, label)
        have = have if reply.status_code == 206 else 0
        length = reply.headers.get("Content-Length", "")
        total = have + int(length) if length.isdigit() else None
        require_space(partial.parent, (total or have) - have)
        with (
            partial.open("ab" if have else "wb") as file,
            progress(f"Downloading {label}", total, have) as advance,
        ):
            async for chunk in reply.aiter_bytes():
                advance(file.write(chunk))
    return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
