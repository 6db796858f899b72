"""Which models have a code interpreter."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workings.core.chat import Model
from workings.core.errors import UsageError
from workings.models.base import BuiltInModel

# Each is imported when it is first used.
_INTERPRETERS = {
    "openai": "openai:OpenAIInterpreter",
    "azure": "openai:OpenAIInterpreter",
    "anthropic": "anthropic:AnthropicInterpreter",
}


def check_has_interpreter(model: Model) -> str:
    """Return the model's provider, or raise a UsageError if that has no code interpreter."""
    provider = getattr(model, "provider", None)
    if not (isinstance(_unwrapped(model), BuiltInModel) and provider in _INTERPRETERS):
        raise UsageError(
            f"The interpreter strategy runs code at the model's provider, and {model.name} has no "
            "code interpreter. Use an openai:, azure: or anthropic: model, or another strategy."
        )
    return str(provider)


def with_interpreter(
    model: Model, files: Mapping[str, Path | bytes], warn: Callable[[str], None]
) -> Model:
    """The same model with its provider's code interpreter, to which each request sends `files`."""
    path = f"{__package__}.{_INTERPRETERS[check_has_interpreter(model)]}"
    interpreter: Model = pkgutil.resolve_name(path)(_unwrapped(model), files, warn)
    return interpreter


def _unwrapped(model: Any) -> Any:
    """The model that an evaluation's stand-in wraps."""
    return inspect.unwrap(model)
