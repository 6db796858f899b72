"""Private: getting text from a model, whether embedded, hosted or recorded."""

from workings.models.base import BuiltInModel
from workings.models.embedded.local import EmbeddedStatus, embedded_status
from workings.models.names import load_model

__all__ = ["BuiltInModel", "EmbeddedStatus", "embedded_status", "load_model"]
