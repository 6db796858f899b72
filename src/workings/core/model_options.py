"""`model_options`: what a user may add to a hosted model's requests."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, cast

from workings.core.errors import UsageError
from workings.core.text import did_you_mean


class ModelOptions(TypedDict, total=False):
    """`docs/guides/models.md` describes each."""

    reasoning_effort: str
    extra_body: dict[str, Any]
    headers: dict[str, str]
    timeout: float
    api: Literal["chat", "responses"]


_WANTED = {
    "reasoning_effort": "a word such as low, medium or high",
    "extra_body": "a table of names and JSON values",
    "headers": "a table of header names and text, in ASCII and on one line",
    "timeout": "a number of seconds, above 0 and at most 86,400",
    "api": "chat or responses",
}
_OUR_OWN = re.compile(r"model|messages|input|stream|n|max_(completion_|output_)?tokens")
_SECRET_NAME = re.compile(r"(key|(?<![a-z])token|secret|password|credentials?)$", re.IGNORECASE)


def checked_model_options(options: Any, place: str = "") -> ModelOptions:
    """Check a mapping, or its JSON. No message quotes a value, which may be a secret.

    Raises:
        UsageError: An option is unknown, or its value can't be right.
    """
    try:
        options = json.loads(options) if isinstance(options, str) else options
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, Mapping):
        raise UsageError(f'Write model_options{place} like {{"reasoning_effort": "low"}}.')
    for name, value in options.items():
        if name not in _WANTED:
            raise UsageError(
                f"There is no model option '{name}'{place}. {did_you_mean(str(name), _WANTED)} "
                "A provider's own parameters go in extra_body."
            )
        if not _is_valid(name, value):
            raise UsageError(f"The model option {name}{place} must be {_WANTED[name]}.")
    if ours := next(filter(_OUR_OWN.fullmatch, options.get("extra_body", ())), None):
        raise UsageError(
            f"extra_body{place} can't hold {ours}, which Workings decides. Leave it out. For a "
            "reply's length, use the setting max_tokens."
        )
    return cast(ModelOptions, json.loads(json.dumps(dict(options))))


def shareable(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options for a record: no header, and no value whose name suggests a secret."""
    return {
        name: "***"
        if _SECRET_NAME.search(name)
        else shareable(value)
        if isinstance(value, dict)
        else value
        for name, value in options.items()
        if not name.endswith("headers")
    }


def _is_valid(name: str, value: Any) -> bool:
    if name == "timeout":
        return type(value) in (int, float) and 0 < value <= 86_400
    if name == "api":
        return value in ("chat", "responses")
    if name == "reasoning_effort":
        return _matches("[a-z]+", value)
    if not isinstance(value, dict):
        return False
    if name == "headers":
        return all(
            _matches(r"[A-Za-z0-9_.-]+", header) and _matches("[ -~]*", text)
            for header, text in value.items()
        )
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return False
    return all(isinstance(key, str) for key in value)


def _matches(pattern: str, value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(pattern, value))
