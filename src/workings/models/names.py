"""From a model's name to the model."""

from workings.models.base import BuiltInModel
from workings.models.embedded.local import LocalModel


def load_model(
    name: str, *, base_url: str | None = None, api_key: str | None = None
) -> BuiltInModel:
    return LocalModel(name.partition(":")[2] or None)
