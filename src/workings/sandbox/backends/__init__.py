"""Private: the backends by name, and the choice among them."""

import importlib
import logging
import sys

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Isolation
from workings.core.text import did_you_mean
from workings.sandbox.forkserver.server import PreloadError
from workings.sandbox.protocols import LEVELS, Backend, Settings, strength

# Each name's module in this package, and the class there, which is made without arguments.
BACKENDS = {
    "native": ("native", "NativeBackend"),
    "gvisor": ("gvisor", "GvisorBackend"),
    "container": ("container", "ContainerBackend"),
    "monty": ("monty", "MontyBackend"),
    "sql": ("sql", "SqlBackend"),
    "seatbelt": ("seatbelt", "SeatbeltBackend"),
    "remote": ("remote", "RemoteBackend"),
    "jupyter": ("hosted.jupyter", "JupyterBackend"),
    "lambda": ("hosted.aws_lambda", "LambdaBackend"),
    "e2b": ("hosted.e2b", "E2BBackend"),
    "piston": ("hosted.piston", "PistonBackend"),
    "microvm": ("microvm", "MicroVMBackend"),
}
# What "auto" tries, in order. On Linux it never falls back to an interpreter's isolation alone.
_ON_LINUX = ("native", "gvisor", "container")
_ELSEWHERE = ("container", "monty", "sql")  # not "seatbelt", which no Mac has run yet


def check_choice(backend: str | Backend, require: str | None) -> None:
    """Refuse a backend or a level that doesn't exist."""
    if isinstance(backend, str):
        if backend != "auto" and backend not in BACKENDS:
            known = ["auto", *BACKENDS]
            raise UsageError(f"Unknown sandbox backend '{backend}'. {did_you_mean(backend, known)}")
    elif not all(hasattr(backend, method) for method in ("start", "run", "session", "close")):
        raise UsageError("backend must be a name, or have start, run, session and close methods.")
    if require is not None and require not in LEVELS:
        raise UsageError(f"Unknown isolation '{require}'. {did_you_mean(str(require), LEVELS)}")


def make_backend(name: str) -> Backend:
    """A backend of this name, not yet started."""
    module, kind = BACKENDS[name]
    backend: Backend = getattr(importlib.import_module(f"{__name__}.{module}"), kind)()
    return backend


async def start_backend(
    choice: str | Backend, settings: Settings, require: str | None
) -> tuple[Backend, Isolation]:
    """Start the chosen backend, or the first that works and isolates well enough."""
    if choice != "auto":
        backend = make_backend(choice) if isinstance(choice, str) else choice
        return backend, await _start(backend, settings, require)
    reasons = ""
    for name in _ON_LINUX if sys.platform == "linux" else _ELSEWHERE:
        try:
            backend = make_backend(name)
            isolation = await _start(backend, settings, require)
        except PreloadError:
            raise
        except SandboxUnavailableError as error:
            reasons += f"\n  {name}: {error}"
            continue
        if reasons and require != isolation.level:  # the user has not asked for just this
            _warn_of_choice(isolation, reasons)
        return backend, isolation
    if sys.platform == "linux" and require in (None, "interpreter") and not settings.preload:
        reasons += "\nThe monty backend needs none of that, but is weaker. Name it to use it."
    raise SandboxUnavailableError(
        f"No sandbox can isolate programs here, so none was run.{reasons}"
    )


def _warn_of_choice(isolation: Isolation, reasons: str) -> None:
    name, log = isolation.backend, logging.getLogger("workings")
    if sys.platform == "linux":
        said = f"{' '.join(isolation.gaps)} It was chosen because:{reasons}"
    else:  # the usual case there, which is met at every start
        said = f"{' '.join(isolation.gaps[:2])} WORKINGS_BACKEND={name} accepts that quietly."
        log.debug("Other sandboxes were passed over:%s", reasons)
    log.warning("Programs will run in the %s sandbox. %s", name, said)


async def _start(backend: Backend, settings: Settings, require: str | None) -> Isolation:
    isolation = await backend.start(settings)
    if require is not None and strength(isolation.level) < strength(require):
        await backend.close()
        raise SandboxUnavailableError(
            f"The {isolation.backend} sandbox isolates at the level '{isolation.level}' here, and "
            f"'{require}' is required. `workings doctor` says what this machine lacks."
        )
    return isolation
