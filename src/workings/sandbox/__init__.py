"""Private: runs untrusted programs. Read `sandbox.py` first, then `protocols.py`."""

from workings.sandbox.abilities import has_pandas
from workings.sandbox.backends import BACKENDS
from workings.sandbox.backends.native import NativeBackend
from workings.sandbox.building import build_async
from workings.sandbox.canaries import prove
from workings.sandbox.inputs import (
    check_code,
    check_files,
    check_now,
    check_seed,
    check_variables,
    is_safe_name,
)
from workings.sandbox.jobs import RunOptions
from workings.sandbox.languages import LANGUAGES, Language, find_language
from workings.sandbox.protocols import LEVELS, Backend, BackendSession, Job, Settings
from workings.sandbox.sandbox import (
    Sandbox,
    narrowed,
    sandbox_for,
    shared_sandbox,
    warm,
    workers_of,
)
from workings.sandbox.session import Session
from workings.sandbox.snapshots import Snapshot, log_state, settled

__all__ = [
    "BACKENDS",
    "LANGUAGES",
    "LEVELS",
    "Backend",
    "BackendSession",
    "Job",
    "Language",
    "NativeBackend",
    "RunOptions",
    "Sandbox",
    "Session",
    "Settings",
    "Snapshot",
    "build_async",
    "check_code",
    "check_files",
    "check_now",
    "check_seed",
    "check_variables",
    "find_language",
    "has_pandas",
    "is_safe_name",
    "log_state",
    "narrowed",
    "prove",
    "sandbox_for",
    "settled",
    "shared_sandbox",
    "warm",
    "workers_of",
]
