"""What you need to add a model, a strategy, a language or a sandbox backend.

`docs/guides/extending.md` has an example of each.
"""

from workings.core.chat import Completion, Function, FunctionCall, Message, Model, Request, Usage
from workings.core.errors import ContextOverflowError
from workings.core.runs import Artifact, Isolation, Limits
from workings.runtime import Outcome, Strategy, Work, review
from workings.sandbox import Backend, BackendSession, Job, Language, NativeBackend
from workings.sandbox import Settings as BackendSettings
from workings.sandbox.backends.remote import RemoteBackend

__all__ = [
    "Artifact",
    "Backend",
    "BackendSession",
    "BackendSettings",
    "Completion",
    "ContextOverflowError",
    "Function",
    "FunctionCall",
    "Isolation",
    "Job",
    "Language",
    "Limits",
    "Message",
    "Model",
    "NativeBackend",
    "Outcome",
    "RemoteBackend",
    "Request",
    "Strategy",
    "Usage",
    "Work",
    "review",
]
