"""Listing and downloading a repository's files with huggingface_hub, in Workings' own errors."""

import asyncio
import concurrent.futures
import errno
import functools
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import filelock
import httpx2
from huggingface_hub import HfApi, RepoFile, constants, errors, hf_hub_url
from huggingface_hub.utils.tqdm import tqdm

from workings.core.download import (
    RefusedError,
    UnreachableError,
    host_of,
    require_space,
    size_in_words,
)
from workings.core.errors import UnavailableError

T = TypeVar("T")
_QUIET_BELOW = 50 * 2**20  # bytes, so that settings and tokenizers get no progress bar each
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)  # `disk_errors` words these


@dataclass(frozen=True, slots=True)
class HubFile:
    """A file in a repository. The hub knows the SHA-256 of large ones only."""

    name: str
    size: int
    sha256: str | None


async def list_files(repo: str) -> dict[str, HubFile]:
    """Return a repository's files by name."""
    entries = await _call(repo, lambda api: list(api.list_repo_tree(repo, recursive=True)))
    return {
        each.path: HubFile(each.path, each.size, each.lfs.sha256 if each.lfs else None)
        for each in entries
        if isinstance(each, RepoFile)
    }


async def describe_file(repo: str, name: str) -> HubFile:
    """Ask about one file. Unlike a listing, this gives up soon on a network that is silent."""
    found = await _call(
        repo,
        lambda api: api.get_hf_file_metadata(url=hf_hub_url(repo, name, endpoint=api.endpoint)),
    )
    return HubFile(name, found.size or 0, found.etag if len(found.etag or "") == 64 else None)


async def download_files(repo: str, files: list[HubFile], folder: Path) -> None:
    """Fetch files into `folder`, and check them. Those that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    size = sum(file.size for file in files if not (folder / file.name).is_file())
    require_space(folder, size)
    if size > _QUIET_BELOW:
        print(f"Downloading {repo} ({size_in_words(size)})", file=sys.stderr, flush=True)
    for file in files:
        await _call(repo, functools.partial(_download, repo, file, folder))


def _download(repo: str, file: HubFile, folder: Path, api: HfApi) -> None:
    with filelock.FileLock(folder / ".lock"):  # the thread of a cancelled call may still be at it
        for abandoned in folder.rglob("*.incomplete"):  # huggingface_hub never resumes these
            abandoned.unlink()
        bar: Any = functools.partial(tqdm, disable=True) if file.size < _QUIET_BELOW else None
        path = Path(api.hf_hub_download(repo, file.name, local_dir=folder, tqdm_class=bar))
        with path.open("rb") as stream:
            if not file.sha256 or hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256:
                return
        path.unlink()
    raise UnavailableError(
        f"{repo}/{file.name} does not have the expected SHA-256, so it was deleted. Try again."
    )


async def _call(repo: str, action: Callable[[HfApi], T]) -> T:
    """Run a blocking call in a daemon thread, so that Ctrl-C need not wait for a download."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    api = HfApi(os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)
    result: concurrent.futures.Future[T] = concurrent.futures.Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(action(api))
        except Exception as error:
            result.set_exception(_explained(error, repo, host_of(api.endpoint)))

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


def _explained(error: BaseException, repo: str, host: str) -> BaseException:
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    if isinstance(error, UnavailableError) or getattr(error, "errno", None) in _DISK_ERRORS:
        return error
    if isinstance(error, errors.OfflineModeIsEnabled):
        return UnreachableError(
            f"{repo} is not downloaded yet, and HF_HUB_OFFLINE is set. "
            "Unset it for one run, or name a GGUF file with local:PATH."
        )
    if isinstance(error, errors.HfHubHTTPError):
        problem = f"{host} answered HTTP {error.response.status_code} for {repo}"
        if error.response.status_code not in (401, 403, 404):
            return UnreachableError(f"{problem}. Try again later.")
        return RefusedError(
            f"{problem}, which is not a folder here either. Check the name; for a private model, "
            "run `hf auth login` or set HF_TOKEN."
        )
    # Other errors may quote a token, or the password of a proxy.
    quotable = isinstance(error, OSError | httpx2.NetworkError | httpx2.ProxyError)
    return UnreachableError(
        f"Can't download {repo} from {host}: {error if quotable else type(error).__name__}. "
        "Check the network, the proxy, HF_ENDPOINT and HF_TOKEN, and try again."
    )
