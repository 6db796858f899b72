"""Starts each program under `sandbox-exec`, once the canaries have shown that this holds."""

import asyncio
import functools
import os
import sys
import threading
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.sandbox.backends.native import find_environment
from workings.sandbox.canaries import prove
from workings.sandbox.forkserver import BOOT
from workings.sandbox.languages import LANGUAGES, PYTHON
from workings.sandbox.processes import ProcessBackend, Recipe
from workings.sandbox.protocols import Job, Settings

ISOLATION = Isolation(
    backend="seatbelt",
    level="seatbelt",
    guards=("Seatbelt", "a process for each run", "copies of the data", "resource limits"),
    gaps=(
        "The host's kernel is shared, so a flaw in it could let a program out.",
        "Whether a host file exists, and its size and dates, can be seen.",
        "Memory, threads and the size of files are checked fifty times a second.",
    ),
)
_LANGUAGES = [LANGUAGES[name] for name in ("python", "sql", "javascript")]
_OTHERS = "Use the container backend."
_proving = threading.Lock()


class SeatbeltBackend(ProcessBackend):
    """No Mac has run this yet, so it trusts nothing that it has not just seen to hold."""

    launcher = "/usr/bin/sandbox-exec"
    _is_on_trial = False

    async def start(self, settings: Settings) -> Isolation:
        if not os.path.isfile(self.launcher):
            raise SandboxUnavailableError(f"It needs macOS, which has {self.launcher}.")
        if settings.python is not None or settings.limits.processes:
            raise UsageError(
                f"The seatbelt backend can't use another Python, or start processes. {_OTHERS}"
            )
        if not self._is_on_trial and (fault := await asyncio.to_thread(_fault_of, type(self))):
            raise SandboxUnavailableError(
                f"The seatbelt backend is refused, since it failed its trial: {fault} "
                "Use the monty or container backend."
            )
        self._settings, self._packages = settings, find_environment(None)[1]
        return self.begin(ISOLATION)

    async def warm(self, job: Job) -> None:
        if job.language in _LANGUAGES:
            await super().warm(job)

    def recipe_for(self, job: Job) -> Recipe:
        if job.language not in _LANGUAGES:
            raise UsageError(f"The seatbelt backend can't run {job.language.name}. {_OTHERS}")
        preload = self._settings.preload if job.language == PYTHON else ()
        return Recipe(
            python=self._python,
            packages=self._packages,
            interpreter=job.language.interpreter,
            runs_python=True,
            limits=self._settings.limits,
            preload=(*preload, *["pandas"] * bool(job.tables)),
            allowed_imports=self._settings.allowed_imports,
        )

    def _python(self, folder: Path) -> list[str]:
        """Paths go in as parameters, so that no name of a folder can be read as a rule."""
        python = os.path.realpath(sys.executable)
        readable = [sys.base_prefix, python, BOOT.parent, *self._packages, *_homebrew(python)]
        reads = {f"READ_{n}": path for n, path in enumerate(readable)}
        named = {"PYTHON": python, "PYTHON_HOME": sys.base_prefix, "FOLDER": folder, **reads}
        profile = (resources.files(__package__) / "profile.sb").read_text(encoding="utf-8")
        for name in reads:
            profile += f'(allow file-read* file-map-executable (subpath (param "{name}")))\n'
        flags = [f"-D{name}={os.path.realpath(str(path))}" for name, path in named.items()]
        return [self.launcher, "-p", profile, *flags, python]


def _homebrew(python: str) -> list[str]:
    """Homebrew's Python links to libraries of its other packages, such as SQLite."""
    prefix, found, _ = python.partition("/Cellar/")
    return [f"{prefix}/Cellar"] if found else []


def _fault_of(kind: Callable[[], SeatbeltBackend]) -> str | None:
    with _proving:
        return _trial(kind)


@functools.cache
def _trial(kind: Callable[[], SeatbeltBackend]) -> str | None:
    """What went wrong when every canary was tried. One trial holds for this process."""
    backend = kind()
    backend._is_on_trial = True
    try:
        _, proofs = prove(backend)
    except SandboxUnavailableError as error:
        return f"{str(error).rstrip('.')}."
    escapes = [proof.attempt for proof in proofs if not proof.stopped]
    return f"a program could {', '.join(escapes)}." if escapes else None
