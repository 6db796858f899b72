"""The problems' data, opened once for all the trials that are about it."""

import asyncio
import functools
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.core.steps import Program
from workings.evals.data import Attached
from workings.evals.data.attached import content_hash, parts_of_file
from workings.inputs import Attachment, Sources, as_arguments, attach, named_apart, open_sources
from workings.sandbox import Sandbox

log = logging.getLogger("workings")

_KEPT_OPEN = 16  # trials are ordered by their data, so few files are wanted at any time


class UnusableProblemError(Exception):
    """A problem's data or gold query can't be used, which is no fault of the model's."""


class DataCache:
    """Opens data in a thread, and checks before each use that its files have not changed."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        # Not the loop's own threads: the sandbox needs one of those to open a database.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="workings-data")
        self._checked: dict[Attached, object] = {}
        self._attachment = functools.lru_cache(_KEPT_OPEN)(_read)
        self._sources = functools.lru_cache(_KEPT_OPEN)(self._open)

    async def sources(self, data: tuple[Attached, ...]) -> Sources:
        """The data, ready for programs.

        Raises:
            UsageError: A file is gone, or has changed since the problems were read.
            UnusableProblemError: A file can't be read as what it should be.
        """
        if not data:
            return Sources()
        return await asyncio.wrap_future(self._thread.submit(self._checked_sources, data))

    async def result_of(self, sql: str, sources: Sources) -> Any:
        """The result of a gold query, from a process of its own."""
        run = await sources.run(self._sandbox, Program(code=sql, language="sql"), ())
        if run.status != "ok":
            raise UnusableProblemError(f"The gold query failed. {run.error}")
        return run.value

    def _checked_sources(self, data: tuple[Attached, ...]) -> Sources:
        for each in data:
            self._check(each)
        if isinstance(opened := self._sources(data), str):
            raise UnusableProblemError(opened)
        return opened

    def _check(self, file: Attached) -> None:
        if not (path := Path(file.path)).is_file():
            raise UsageError(f"A problem is about {path}, which is not there. Put it back.")
        stats = (part.stat() for part in parts_of_file(path))
        stamp = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in stats]
        if self._checked.get(file) != stamp and content_hash(path) != file.sha256:
            raise UsageError(
                f"{path} has changed since the problems were read. Restore it, or start a new run."
            )
        self._checked[file] = stamp

    def _open(self, data: tuple[Attached, ...]) -> Sources | str:
        """The sources, or why they can't be had."""
        try:
            return open_sources(**self._arguments(data), sandbox=self._sandbox)
        except UsageError as error:
            log.warning("Problems are skipped, as their data can't be used. %s", error)
            return str(error)

    def _arguments(self, data: tuple[Attached, ...]) -> dict[str, Any]:
        database = next((each.path for each in data if each.field == "db"), None)
        unnamed = [each for each in data if each.field != "db" and not each.name]
        found = [self._attachment(each.path) for each in unnamed]
        arguments = as_arguments(named_apart(found, has_database=database is not None))
        for each, attachment in zip(unnamed, found, strict=True):
            if each.field == "tables" and not attachment.tables:
                raise UsageError(f"{each.path} holds no table. Put it under 'files' or 'db'.")
            if each.field == "files" and attachment.kind == "table":
                arguments.setdefault("files", {}).setdefault(attachment.path.name, each.path)
        for each in (each for each in data if each.name and each.field != "db"):
            if each.name in arguments.setdefault(each.field, {}):
                raise UsageError(f"Two of a problem's {each.field} are called {each.name}.")
            tables = self._attachment(each.path).tables if each.field == "tables" else ()
            arguments[each.field][each.name] = tables[0] if len(tables) == 1 else each.path
        return arguments | ({"db": database} if database else {})


def _read(path: str) -> Attachment:
    return attach(path, in_place=True)
