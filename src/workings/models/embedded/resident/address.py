"""Where a user's resident engine listens, and whether it is the one that this process wants."""

import importlib.metadata
import json
import os
import stat
import sys
import tempfile
from pathlib import Path
from typing import Any

from workings import __version__
from workings.core.files import cache_dir
from workings.models.embedded.folders import fingerprint
from workings.models.embedded.machine import thread_count

MAX_LINE = 2**26  # bytes, far more than a prompt that fits any context


def socket_path(*, create: bool = False) -> Path:
    """The socket's place, in a folder that only this user can enter.

    It is not in the cache, which may be shared among users or machines.

    Raises:
        OSError: There is no such folder, or someone else could use it.
    """
    base = Path(os.environ.get("XDG_RUNTIME_DIR", ""))
    if not (base.is_absolute() and os.access(base, os.W_OK)):
        base = Path(tempfile.gettempdir())
    folder = base / f"workings-engine-{os.getuid()}"
    if create:
        folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder of yours alone; delete it")
    return folder / "socket"


def identity() -> str:
    """All that an engine takes from whoever starts it. An engine with another is replaced."""
    code = fingerprint(*sorted(Path(__file__).parents[1].rglob("*.py")))
    library = importlib.metadata.version("xllamacpp")
    return f"{__version__} {code} {library} {thread_count()} {cache_dir().absolute()} {sys.prefix}"


def line(**fields: Any) -> bytes:
    """One message."""
    return json.dumps(fields).encode() + b"\n"
