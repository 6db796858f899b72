"""What the bodies of requests have in common."""

import base64
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from workings.core.values import decode

_DEEPEST = 60


class Body(BaseModel):
    """An unknown field is refused, so that a path, a model or a limit is never quietly ignored."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, frozen=True
    )


class Lenient(BaseModel):
    """Other services' clients send many fields, such as `temperature`, that are ours to set."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


def value_in(data: Any, depth: int = 0) -> Any:
    """A value from its exact JSON form, in which a plain object may also stand for a dict."""
    if depth > _DEEPEST:
        raise ValueError(f"the value is nested over {_DEEPEST} deep")
    if isinstance(data, list):
        return [value_in(item, depth + 1) for item in data]
    if isinstance(data, dict) and not data.keys() >= {"type", "value"}:
        return {key: value_in(item, depth + 1) for key, item in data.items()}
    return decode(data)


def bytes_in(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValueError("it must be the file's content in Base64") from None


ExactValue = Annotated[Any, AfterValidator(lambda data: value_in(data))]
UploadIds = Annotated[list[str], Field(max_length=200, description="Ids from `/v1/uploads`.")]
