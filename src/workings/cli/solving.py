"""The flags that say how questions are answered, which `ask`, `chat` and `eval` share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from workings.core.answers import CONFIDENCE_LEVELS

Command = Callable[..., Any]

# A flag that is not given is None, so that the variables and the settings file show through.
_FLAGS: dict[str, dict[str, Any]] = {
    "--model": {
        "metavar": "NAME",
        "help": "local (the default), local:REPO_OR_PATH, openai:NAME, ollama:NAME, "
        "anthropic:NAME or recorded:FILE.",
    },
    "--base-url": {"metavar": "URL", "help": "The address of a self-hosted or other server."},
    "--language": {"metavar": "NAME", "help": "python (the default), sql, javascript or bash."},
    "--prompt": {"type": click.Path(), "help": "Your own prompt template."},
    "--examples": {"type": click.Path(), "help": "Your own worked examples, as JSON Lines."},
    "--zero-shot": {"is_flag": True, "help": "Show the model no worked examples."},
    "--temperature": {"type": float, "help": "How freely the model writes. [default: 0]"},
    "--seed": {"type": int, "help": "Fix the random numbers of the model and its programs."},
    "--backend": {"metavar": "NAME", "help": "The sandbox: native, gvisor, container or monty."},
    "--timeout": {"type": float, "help": "Seconds for one program. [default: 10]"},
    "--memory-mb": {"type": int, "help": "Memory for one program. [default: 2048]"},
    "--repairs": {"type": int, "help": "Tries after a program fails. [default: 2]"},
    "--max-steps": {"type": int, "help": "Replies of the model for one try. [default: 10]"},
    "--max-tokens": {"type": int, "help": "Tokens for one reply, at first."},
    "--token-budget": {"type": int, "help": "Tokens that the model may write for one answer."},
    "--time-budget": {"type": float, "help": "Seconds for one answer."},
    "--checks/--no-checks": {"help": "Look for signs of a wrong formula. [default: on]"},
    "--repair-findings": {"is_flag": True, "help": "Let the model mend a doubted program, once."},
    "--samples": {"type": int, "help": "Take a vote among up to this many solutions."},
    "--verify": {"is_flag": True, "help": "Confirm the value by another route."},
    "--review": {"is_flag": True, "help": "Instead, just ask the model if the value makes sense."},
    "--verify-model": {"metavar": "NAME", "help": "Verify with this other model."},
    "--min-confidence": {
        "type": click.Choice(CONFIDENCE_LEVELS),
        "help": "Give no answer below this level.",
    },
    "--hide-values": {"is_flag": True, "help": "Send no cell of your data to the model."},
}


def solver_options(command: Command) -> Command:
    """Add the flags, and hand them to the command as one dict, `solving`, for `Solver`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> Any:
        names = (flag.partition("/")[0].strip("-").replace("-", "_") for flag in _FLAGS)
        solving = {name: arguments.pop(name) for name in names}
        if solving.pop("review"):
            solving["verify"] = "review"
        given = {name: value for name, value in solving.items() if value is not None}
        return command(solving=given, **arguments)

    for flag, details in reversed(_FLAGS.items()):
        click.option(flag, default=None, **details)(gathered)
    return gathered
