"""Private: getting text from a model, whether embedded, hosted or recorded.

Read `names.py` first: `load_model` turns a name into one of the models in `embedded/`, `hosted/`
and `recorded/`. What differs between them is in `profile.py`.
"""

from workings.models.base import BuiltInModel
from workings.models.cache import cache_reply, cached_reply, request_key
from workings.models.chat_format import encodable
from workings.models.embedded.folders import CONVERTIBLE, PROMPT_FILE, read_json, trained_prompt
from workings.models.embedded.hub import HubModel
from workings.models.embedded.machine import thread_count
from workings.models.embedded.resident.client import (
    COMMAND_MINUTES,
    keep_alive_minutes,
    keep_engine_resident,
    resident_status,
    stop_resident_engine,
)
from workings.models.embedded.status import embedded_status
from workings.models.hosted.interpreters.cells import ProviderCell
from workings.models.hosted.interpreters.providers import check_has_interpreter, with_interpreter
from workings.models.names import load_model
from workings.models.profile import Profile, profile_of
from workings.models.recorded.model import NotRecordedError

__all__ = [
    "COMMAND_MINUTES",
    "CONVERTIBLE",
    "PROMPT_FILE",
    "BuiltInModel",
    "HubModel",
    "NotRecordedError",
    "Profile",
    "ProviderCell",
    "cache_reply",
    "cached_reply",
    "check_has_interpreter",
    "embedded_status",
    "encodable",
    "keep_alive_minutes",
    "keep_engine_resident",
    "load_model",
    "profile_of",
    "read_json",
    "request_key",
    "resident_status",
    "stop_resident_engine",
    "thread_count",
    "trained_prompt",
    "with_interpreter",
]
