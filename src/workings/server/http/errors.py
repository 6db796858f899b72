"""Every refusal and failure as JSON, in a shape that OpenAI's clients also read."""

import re
from typing import Any, Literal, TypeAlias

from workings.core.errors import (
    ModelUnavailableError,
    UnavailableError,
    UsageError,
    WorkingsError,
)
from workings.workspace import ConflictError, LimitError, NoSpaceError, NotFoundError, StorageError

ErrorType: TypeAlias = Literal[
    "invalid_request",
    "unauthorized",
    "forbidden",
    "not_found",
    "conflict",
    "too_large",
    "busy",
    "internal",
    "model_unavailable",
    "sandbox_unavailable",
    "shutting_down",
    "no_space",
]
_STATUSES: dict[ErrorType, int] = {
    "invalid_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "busy": 429,
    "internal": 500,
    "model_unavailable": 503,
    "sandbox_unavailable": 503,
    "shutting_down": 503,
    "no_space": 507,
}
# A server has no such flag. What a file may unpack to follows from the largest upload.
_FILE_LIMIT = re.compile(r"--max-file-mb(?: \(max_file_mb= in Python\))?")
_IN_OPENAIS_SHAPE = ("/v1/responses", "/v1/files", "/v1/containers")


class RequestError(WorkingsError):
    """A request that can't be served. Its message names the cause and the mend."""

    def __init__(
        self, type: ErrorType, message: str, *, status: int | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.type, self.param = type, param
        self.status = status or _STATUSES[type]

    def to_json(self, path: str) -> dict[str, Any]:
        if not path.startswith(_IN_OPENAIS_SHAPE):
            return {"error": {"type": self.type, "message": str(self)}}
        kind = "rate_limit" if self.status == 429 else "invalid_request"
        kind = "server_error" if self.status >= 500 else f"{kind}_error"
        error = {"type": kind, "message": str(self), "param": self.param, "code": self.type}
        return {"error": error}


def as_request_error(error: BaseException) -> RequestError:
    """What a client is told. A fault of ours is described only in the log."""
    match error:
        case RequestError():
            return error
        case NotFoundError():
            return RequestError("not_found", str(error))
        case ConflictError():
            return RequestError("conflict", str(error))
        case LimitError():
            return RequestError("too_large", str(error))
        case NoSpaceError():
            return RequestError("no_space", str(error))
        case StorageError():
            return RequestError("internal", str(error))
        case UsageError():
            message = _FILE_LIMIT.sub("the server's --max-body-mb", str(error))
            return RequestError("invalid_request", message)
        case ModelUnavailableError():
            return RequestError("model_unavailable", str(error))
        case UnavailableError():
            return RequestError("sandbox_unavailable", str(error))
    return RequestError("internal", "The server failed. Its log says why.")


def shutting_down() -> RequestError:
    return RequestError("shutting_down", "The server is stopping. Try again when it is back.")
