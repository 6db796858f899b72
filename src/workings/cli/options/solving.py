"""The flags that say how questions are answered, which `ask`, `chat` and `eval` share."""

import contextlib
import functools
import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from workings.cli.options.common import (
    LANGUAGES,
    SANDBOX,
    Command,
    Flags,
    either,
    offering,
    with_flags,
)
from workings.core.answers import CONFIDENCE_LEVELS
from workings.core.providers import HOSTED, NAME_FORMS

if TYPE_CHECKING:
    from workings.sandbox import Sandbox

_COUNT = {"type": int, "metavar": "N"}
_MODEL = {
    "metavar": "NAME",
    "shell_complete": offering("local", *(f"{name}:" for name in HOSTED), "recorded:"),
}

# A flag that is not given is None, so that the variables and the settings file show through.
_FLAGS: Flags = {
    "--model": {
        **_MODEL,
        "help": f"local (the default), {NAME_FORMS}.",
    },
    "--base-url": {"metavar": "URL", "help": "The address of a self-hosted or other server."},
    "--model-option": {
        "metavar": "K=V",
        "multiple": True,
        "help": "An option of a hosted model: reasoning_effort, timeout, api, headers.NAME or "
        "extra_body.NAME. Repeatable.",
    },
    "--cache/--no-cache": {"help": "Keep the model's replies on disk, and use them again."},
    "--language": {
        "metavar": "NAME",
        "shell_complete": offering(*LANGUAGES),
        "help": f"The programs' language: {either(LANGUAGES)}. "
        "[default: python, or sql with a database]",
    },
    "--prompt": {"type": click.Path(), "help": "Your own prompt template."},
    "--examples": {"type": click.Path(), "help": "Your own worked examples, as JSON Lines."},
    "--zero-shot": {"is_flag": True, "help": "Show the model no worked examples."},
    "--temperature": {"type": float, "help": "How freely the model writes. [default: 0]"},
    "--seed": {**_COUNT, "help": "Fix the random numbers of the model and its programs."},
    **SANDBOX,
    "--repairs": {**_COUNT, "help": "Further tries after a program fails. [default: 2]"},
    "--max-steps": {**_COUNT, "help": "The most replies for one solution. [default: 10]"},
    "--max-tokens": {**_COUNT, "help": "Tokens for one reply. A cut-off reply is asked for again."},
    "--token-budget": {**_COUNT, "help": "Tokens that the model may write for one answer."},
    "--time-budget": {"type": float, "metavar": "SECONDS", "help": "The time for one answer."},
    "--checks/--no-checks": {"help": "Look for signs of a wrong formula. [default: on]"},
    "--audit/--no-audit": {
        "help": "Try the program's choices about your data the other way. [default: on]"
    },
    "--repair-findings": {"is_flag": True, "help": "Have the model repair any finding, once."},
    "--samples": {**_COUNT, "help": "Take a vote among up to this many solutions."},
    "--reward-model": {"type": click.Path(), "help": "A file from train reward, to weigh votes."},
    "--verify": {"is_flag": True, "help": "Confirm the value by another route."},
    "--review": {
        "is_flag": True,
        "help": "In place of --verify, only ask the model if the value makes sense.",
    },
    "--verify-model": {**_MODEL, "help": "Verify with this other model."},
    "--min-confidence": {
        "type": click.Choice(CONFIDENCE_LEVELS),
        "metavar": "LEVEL",
        "help": f"Give no answer below this: {either(CONFIDENCE_LEVELS)}.",
    },
    "--hide-values": {"is_flag": True, "help": "Send no cell of your data to the model."},
}


def solver_options(command: Command) -> Command:
    """Add the flags, and hand them to the command as one dict, `solving`, for `Solver`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> Any:
        names = (flag.partition("/")[0].strip("-").replace("-", "_") for flag in _FLAGS)
        solving = {name: arguments.pop(name) for name in names}
        solving["model_options"] = _model_options(solving.pop("model_option") or ()) or None
        if solving.pop("review"):
            solving["verify"] = "review"
        given = {name: value for name, value in solving.items() if value is not None}
        return command(solving=given, **arguments)

    unset = {flag: {"default": None, **details} for flag, details in _FLAGS.items()}
    return with_flags(unset)(gathered)


def _model_options(pairs: tuple[str, ...]) -> dict[str, Any]:
    """Dots in a key lead into tables. A value is JSON if it can be, but a header's is text."""
    options: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        *tables, name = key.strip().split(".")
        inside: Any = options
        for table in tables:
            inside = inside.setdefault(table, {}) if isinstance(inside, dict) else None
        if not (equals and isinstance(inside, dict) and re.fullmatch(r"[\w.-]+", key.strip())):
            raise click.UsageError("Write --model-option as K=V, such as reasoning_effort=low.")
        inside[name] = text
        if tables != ["headers"]:
            with contextlib.suppress(ValueError, RecursionError):
                inside[name] = json.loads(text)
    return options


def sandbox_by_flags(flags: Mapping[str, Any], **more: Any) -> "Sandbox":
    """The sandbox that the flags, the variables and the settings file describe."""
    from workings.core.settings import SANDBOX_SETTINGS, load_settings
    from workings.sandbox import sandbox_for

    settings = load_settings(**{name: flags.get(name) for name in SANDBOX_SETTINGS})
    return sandbox_for(settings, **more)
