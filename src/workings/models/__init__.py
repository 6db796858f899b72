"""Private: getting text from a model, whether embedded, hosted or recorded."""

from workings.models.base import BuiltInModel
from workings.models.embedded.status import EmbeddedStatus, embedded_status
from workings.models.names import load_model
from workings.models.recorded.model import NotRecordedError

__all__ = ["BuiltInModel", "EmbeddedStatus", "NotRecordedError", "embedded_status", "load_model"]
