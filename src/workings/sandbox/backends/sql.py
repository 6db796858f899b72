"""SQL alone, in a DuckDB or SQLite that is locked down. It works on any system."""

import dataclasses
import sys

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.sandbox.backends.native import find_environment
from workings.sandbox.languages import LANGUAGES
from workings.sandbox.processes import ProcessBackend, Recipe
from workings.sandbox.protocols import Job, Settings

SQL = LANGUAGES["sql"]
ISOLATION = Isolation(
    backend="sql",
    level="interpreter",
    guards=("a locked SQL engine", "copies of the data", "worker processes", "resource limits"),
    gaps=(
        "Only the SQL engine confines a program, and not the operating system: "
        "a flaw in it would give the user's own rights.",
        "It runs no language but SQL.",
    ),
)
_MEND = (
    'Python needs the monty backend: pip install ".[monty]". '
    "Monty has no build for Windows on ARM, so install Python for x86-64 there."
)


class SqlBackend(ProcessBackend):
    """The monty backend runs its SQL here too, under its own name."""

    def __init__(self, isolation: Isolation = ISOLATION) -> None:
        self._claimed = isolation

    async def start(self, settings: Settings) -> Isolation:
        if settings.preload:
            raise SandboxUnavailableError(f"The sql backend can't load {settings.preload[0]}.")
        if settings.python is not None or settings.limits.processes:
            raise UsageError("The sql backend can't use another Python, or start processes.")
        self._recipe = Recipe(
            python=lambda folder: [sys.executable],
            packages=find_environment(None)[1],
            interpreter="workings.guest.standalone.locked_sql",
            runs_python=False,
            limits=settings.limits,
        )
        return self.begin(self._claimed)

    async def warm(self, job: Job) -> None:
        if job.language == SQL or job.tables:  # Python, too, reaches tables through SQL
            await super().warm(dataclasses.replace(job, language=SQL))

    def recipe_for(self, job: Job) -> Recipe:
        if job.language != SQL:
            raise UsageError(f"The sql backend can't run {job.language.name}. {_MEND}")
        return self._recipe
