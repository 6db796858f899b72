"""What a provider's failure means, and whether to try again."""

import contextlib
import email.utils
import json
import random
import re
import time
from collections.abc import Mapping
from typing import Any

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|maximum model length"
    r"|exceeds the maximum number of tokens|too many (input )?tokens",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(r"too (large|big|high)|at most|less than|maximum|valid range|\d > \d")
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt")
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0


class ProviderError(Exception):
    """One failed try. It never leaves this package.

    Attributes:
        status: The HTTP status, or its equal for an error inside a reply; 0 if there was no reply.
        message: The provider's own words, which may hold a secret.
    """

    def __init__(self, status: int, error: Any, headers: Mapping[str, str] | None = None) -> None:
        if isinstance(error, list) and error:
            error = error[0]
        if isinstance(error, dict):
            error = error.get("error") or error
        self.status = status
        self.message = str(error.get("message") or error if isinstance(error, dict) else error)
        self._everything = json.dumps(error, default=str)
        self._parameter = error.get("param") if isinstance(error, dict) else None
        self._asked_pause = _asked_pause(headers or {})

    @staticmethod
    def inside_reply(error: Any) -> "ProviderError":
        """An error that came with HTTP 200, as they do from OpenRouter and in streams."""
        code = str(error.get("code")) if isinstance(error, dict) else ""
        invalid = isinstance(error, dict) and error.get("type") == "invalid_request_error"
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 400 if invalid else 502
        return ProviderError(status, error)

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 422)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or (
            self.status != 429 and bool(_TOO_LONG.search(self._everything))
        )

    @property
    def is_filtered(self) -> bool:
        return self.is_bad_request and bool(_FILTERED.search(self._everything))

    @property
    def is_too_large(self) -> bool:
        unknown = re.search("unsupported|not supported", self.message, re.IGNORECASE)
        return self.is_bad_request and not unknown and bool(_TOO_LARGE.search(self.message))

    @property
    def is_unsupported(self) -> bool:
        return self.status in (404, 500, 501) and "support" in self.message

    def names(self, parameter: str) -> bool:
        """Whether the error speaks of a parameter."""
        words = {"stream": "stream(ing)?", "tools": "tools?|tool_choice"}.get(parameter, parameter)
        said = str(self._parameter or self._everything)
        return bool(re.search(rf"\b({words})\b", said, re.IGNORECASE))

    def pause(self, tries: int) -> float | None:
        """The seconds to wait after this many failed tries, or None to give up."""
        passing = self.status in (0, 408, 409, 429) or self.status >= 500
        most = 6 if self.status == 429 else 3 if self.status == 0 else 4
        if not passing or tries >= most or "insufficient_quota" in self._everything:
            return None
        if self._asked_pause is not None:
            return self._asked_pause if self._asked_pause <= _LONGEST_PAUSE else None
        return _FIRST_PAUSE * 2.0 ** (tries - 1) * random.uniform(0.75, 1.25)


def _asked_pause(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for: in milliseconds, in seconds, or until a date."""
    for header, in_a_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with contextlib.suppress(ValueError):
            if (asked := float(headers.get(header, ""))) >= 0:
                return asked / in_a_second
    until, now = (_moment(headers.get(header, "")) for header in ("retry-after", "date"))
    # By the server's own clock, where it tells the time.
    left = until - (now or time.time()) if until else 0
    return left if left > 0 else None


def _moment(date: str) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        if parts := email.utils.parsedate_tz(date):
            return email.utils.mktime_tz(parts)
    return None
