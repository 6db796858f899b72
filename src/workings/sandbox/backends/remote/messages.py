"""A job as the body of a request, and a reply as a run."""

import asyncio
import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.core.runs import Run
from workings.core.stored import from_json
from workings.core.time_zones import zone_name
from workings.core.values import encode
from workings.guest import wire
from workings.sandbox.inputs import is_artifact_name
from workings.sandbox.languages import LANGUAGES
from workings.sandbox.protocols import Job, Settings

MAX_FILES_MB = 1024  # they are sent whole, from memory


async def encoded(job: Job, make: Callable[[], dict[str, Any]]) -> bytes:
    """The body that `make` gives. Files and tables are read off the loop."""

    def as_bytes() -> bytes:
        return json.dumps(make()).encode()

    return await asyncio.to_thread(as_bytes) if job.files or job.tables else as_bytes()


def whole(job: Job, settings: Settings) -> dict[str, Any]:
    return setup(job, settings) | cell(job) | {"stdin": job.stdin}


def setup(job: Job, settings: Settings) -> dict[str, Any]:
    if LANGUAGES.get(job.language.name) != job.language:
        raise UsageError(
            f"The remote backend can't run a language of your own, such as {job.language.name}. "
            f"Use one of: {', '.join(LANGUAGES)}."
        )
    return {
        "language": job.language.name,
        "files": _files(job),
        "tables": {name: _table(name, frame) for name, frame in job.tables.items()},
        "tools": [tool.name for tool in job.tools],
        "memory_mb": settings.limits.memory_mb,
        "output_mb": settings.limits.output_mb,
        "disk_mb": settings.limits.disk_mb,
        "processes": settings.limits.processes,
        "allowed_imports": settings.allowed_imports,
    }


def cell(job: Job) -> dict[str, Any]:
    return {
        "code": job.code,
        "stream": True,
        "variables": {name: encode(value) for name, value in job.variables.items()},
        "seed": job.seed,
        "now": job.now.isoformat(),
        **({"time_zone": zone} if (zone := zone_name(job.now)) else {}),
        "value_from": job.value_from,
        "trace": job.trace,
        "timeout": job.limits.timeout,
    }


def id_in(data: Any) -> str:
    """It goes into a path, so it must not be able to name another route."""
    if not re.fullmatch(r"[\w-]{1,100}", data["id"], re.ASCII):
        raise ValueError("not an id")
    return str(data["id"])


def run_in(data: dict[str, Any]) -> Run:
    """A run that keeps a local one's promises. Its calls of tools are ours to say."""
    run: Run = from_json(Run, data | {"tool_calls": []})
    names = [artifact.name for artifact in run.artifacts]
    if len(names) > wire.MAX_ARTIFACTS or not all(map(is_artifact_name, names)):
        raise ValueError("no sandbox sends such files")
    return run


def _files(job: Job) -> dict[str, str]:
    try:
        sizes = (f.stat().st_size if isinstance(f, Path) else len(f) for f in job.files.values())
        if sum(sizes) > MAX_FILES_MB * 2**20:
            raise UsageError(
                f"The remote backend can't send over {MAX_FILES_MB:,} MB of files. "
                "Use a backend on this machine."
            )
        return {
            name: base64.b64encode(file.read_bytes() if isinstance(file, Path) else file).decode()
            for name, file in job.files.items()
        }
    except OSError as error:
        raise UsageError(f"Can't read {error.filename}: {error.strerror}. Try again.") from error


def _table(name: str, frame: Any) -> Any:
    try:
        return encode(frame)
    except ValueError as error:
        raise UsageError(f"The table {name} can't be sent to the server: {error}.") from error
