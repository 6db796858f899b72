"""A last net for secrets. An answer holds none of ours, but a user's tool may quote one."""

import json
import logging
import os
import re
from typing import Any

from workings.core.answers import Answer
from workings.core.tools import ToolCall

log = logging.getLogger("workings")

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 16  # a placeholder such as "postgres" would match ordinary words
_IN_AN_ADDRESS = re.compile(
    r"(://[^\s/:@]*:)[^\s/@]+(@)|([?&][\w-]{0,30}(?:key|token|secret|password)=)[^\s&'\"]+()",
    re.IGNORECASE,
)
_MARK = "REDACTED"


def redacted(data: Any, answer: Answer) -> Any:
    """Blank the keys in our environment, and the passwords in addresses that errors quote."""
    secrets = {
        value: _MARK
        for name, value in os.environ.items()
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET
    }
    errors = [step.error for step in answer.steps if isinstance(step, ToolCall)]
    errors += [call.error for cell in answer.earlier for call in cell.run.tool_calls]
    for found in _IN_AN_ADDRESS.finditer("\n".join(filter(None, errors))):
        secrets[found[0]] = found.expand(rf"\1\3{_MARK}\2\4")
    text = json.dumps(data) if secrets else ""
    present = {secret: mark for secret, mark in secrets.items() if json.dumps(secret)[1:-1] in text}
    if not present:
        return data
    log.warning(f"A key or password was in the answer. The record has {_MARK} in its place.")
    return _replaced(data, present)


def _replaced(data: Any, secrets: dict[str, str]) -> Any:
    match data:
        case dict():
            return {key: _replaced(item, secrets) for key, item in data.items()}
        case list():
            return [_replaced(item, secrets) for item in data]
        case str():
            for secret, mark in secrets.items():
                data = data.replace(secret, mark)
    return data
