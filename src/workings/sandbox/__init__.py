"""Private: runs untrusted programs. The names below let a user add a backend or language."""

from workings.sandbox.languages import LANGUAGES, Language
from workings.sandbox.protocols import LEVELS, Backend, BackendSession, Job, Settings
from workings.sandbox.sandbox import Sandbox, sandbox_for, shared_sandbox
from workings.sandbox.session import Session

__all__ = [
    "LANGUAGES",
    "LEVELS",
    "Backend",
    "BackendSession",
    "Job",
    "Language",
    "Sandbox",
    "Session",
    "Settings",
    "sandbox_for",
    "shared_sandbox",
]
