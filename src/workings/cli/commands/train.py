"""`workings train`: collect examples, fine-tune on them, and reinforce by execution."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workings.cli.commands.train_collect import collect, exclude_option
from workings.cli.commands.train_reward import reward as reward_command
from workings.cli.options.common import Command, data_option, tolerance_option
from workings.cli.options.solving import sandbox_by_flags
from workings.core.errors import UsageError
from workings.core.loop import run_sync

if TYPE_CHECKING:
    from workings.training.trainers import Plan, RunFolder, Watcher

_DEV_PROBLEMS = 48


@click.group("train")
def command() -> None:
    """Teach a model to write better programs.

    \b
    Examples:
      workings train collect gsm8k-train --model ollama:qwen3 --out examples.jsonl
      workings train sft examples.jsonl --model local:OWNER/REPO --out tuned
      workings train rl gsm8k-train --model local:tuned --out reinforced
      workings eval gsm8k --model local:reinforced
    """


command.add_command(collect)
command.add_command(reward_command)


def _finite(context: click.Context, option: click.Parameter, number: float) -> float:
    if isinstance(number, float) and not math.isfinite(number):
        raise click.BadParameter(f"{number} is not a finite number.")
    return number


def _number(flag: str, default: float, words: str, **bounds: Any) -> Command:
    kind = click.IntRange(**bounds) if isinstance(default, int) else click.FloatRange(**bounds)
    metavar = "N" if isinstance(default, int) else "X"
    return click.option(
        flag,
        type=kind,
        default=default,
        metavar=metavar,
        help=words,
        show_default=True,
        callback=_finite,
    )


def _trainer_options(learning_rate: float, batch_size: int, of: str) -> Command:
    options = (
        click.option(
            "--model",
            required=True,
            metavar="local:REPO_OR_PATH",
            help="The model to start from, as Transformers saves it.",
        ),
        click.option(
            "--out", required=True, type=click.Path(), help="The folder for the run and its model."
        ),
        click.option(
            "--dev",
            metavar="PROBLEMS",
            help=f"Try the model on {_DEV_PROBLEMS} of these as it learns, and plot that.",
        ),
        _number("--learning-rate", learning_rate, "The peak learning rate.", min=0, min_open=True),
        _number("--batch-size", batch_size, f"{of} in a step, on each device.", min=1, max=65536),
        _number("--rank", 16, "The size of the LoRA adapter.", min=1, max=1024),
        _number(
            "--seed", 0, "Fixes the order of the data, and all sampling.", min=0, max=2**32 - 1
        ),
        _number("--checkpoint-every", 10, "Steps between checkpoints.", min=1),
        click.option(
            "--trl",
            multiple=True,
            metavar="NAME=VALUE",
            help="Set another field of TRL's configuration. Repeatable.",
        ),
    )

    def with_options(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return with_options


@command.command("sft")
@click.argument("examples", type=click.Path())
@_trainer_options(learning_rate=2e-4, batch_size=8, of="Examples")
@_number("--epochs", 1.0, "Passes through the examples.", min=0, max=1000, min_open=True)
def _sft(examples: str, out: str, epochs: float, **options: Any) -> None:
    """Fine-tune a model with LoRA on EXAMPLES, a file of prompts and completions.

    The same command resumes a run. When it ends, --model local:OUT is the new model.

    \b
    Example:
      workings train sft examples.jsonl --out tuned \\
        --model local:HuggingFaceTB/SmolLM2-135M-Instruct
    """
    from workings.training.examples import read_examples
    from workings.training.rewards import Reward
    from workings.training.trainers import fine_tune

    plan, rows = _plan(**options), read_examples(Path(examples))
    with sandbox_by_flags({}) as sandbox:
        reward = Reward(sandbox=sandbox)
        _watched(out, lambda folder, view: fine_tune(rows, plan, folder, view, epochs, reward))


@command.command("rl")
@click.argument("problems")
@_trainer_options(learning_rate=2e-5, batch_size=4, of="Problems")
@data_option
@exclude_option
@click.option(
    "--choose-by",
    type=click.Path(),
    metavar="EVALUATION",
    help="Keep only the problems that were sometimes right, and sometimes not, in this evaluation.",
)
@_number("--steps", 100, "Updates of the model.", min=1)
@_number("--attempts", 8, "Attempts at each problem, to compare.", min=2, max=1024)
@_number(
    "--turns", 1, "Replies in an attempt, with each cell's real output between.", min=1, max=100
)
@_number("--temperature", 1.0, "How freely the model writes.", min=0, max=2, min_open=True)
@_number("--max-tokens", 256, "Tokens for one reply.", min=1)
@click.option(
    "--prompt", type=click.Path(), help="Your own template. [default: the one it was trained on]"
)
@click.option(
    "--weight",
    "weights",
    multiple=True,
    metavar="OUTCOME=X",
    help="The reward for an outcome. [default: right=1 wrong=0 typed_in=-0.5 failed=-0.5 "
    "no_code=-0.5]",
)
@click.option(
    "--reward-model",
    metavar="REPO_OR_PATH",
    help="Add the score of this file from 'workings train reward', or of this classifier.",
)
@tolerance_option
@click.option("--backend", metavar="NAME", help="The sandbox, as for 'workings run'.")
@click.option("--timeout", type=float, help="Seconds for one program. [default: 10]")
def _rl(problems: str, out: str, **options: Any) -> None:
    """Reinforce, with GRPO, the programs that solve PROBLEMS, or pass their tests.

    PROBLEMS is a built-in training set, or a file as for 'workings eval'. The same command
    resumes a run. When it ends, --model local:OUT is the new model.

    \b
    Example:
      workings train rl problems.jsonl --model local:tuned --out reinforced \\
        --exclude test.jsonl --steps 200
    """
    from workings.confidence import read_reward_model
    from workings.training.examples import problems_clear_of, sometimes_right, template_in
    from workings.training.rewards import Reward
    from workings.training.trainers import Practice, reinforce, trainable

    def taken(*names: str) -> dict[str, Any]:
        return {name: options.pop(name) for name in names}

    learned = options.pop("reward_model")
    if learned and (os.path.isfile(learned) or learned.endswith(".json")):
        read_reward_model(learned := os.path.abspath(learned))
    elif learned:
        learned = trainable(learned)
    template = template_in(options.pop("prompt"), trainable(options["model"]), options["turns"])
    practice = Practice(
        **taken("steps", "attempts", "turns", "temperature", "max_tokens"),
        template=template,
        reward_model=learned,
    )
    with sandbox_by_flags(taken("backend", "timeout")) as sandbox:
        weights = _assignments("--weight", options.pop("weights"))
        reward = Reward(weights, sandbox, options.pop("tolerance"))
        asked = run_sync(problems_clear_of(problems, **taken("data", "exclude")))
        if evaluation := options.pop("choose_by"):
            asked = sometimes_right(asked, evaluation)
        plan = _plan(**options)
        _watched(out, lambda folder, view: reinforce(asked, plan, folder, view, practice, reward))


def _plan(model: str, dev: str | None, trl: tuple[str, ...], **numbers: Any) -> "Plan":
    from workings.evals import open_problems
    from workings.training.trainers import Plan, trainable

    where, tried = trainable(model), []
    if dev is not None:
        with run_sync(open_problems(dev)) as problems:
            if problems.has_data:
                raise UsageError(f"{dev} has problems with data. Give --dev plain ones.")
            tried = [problems[index] for index in problems.sample(_DEV_PROBLEMS, 0)]
    return Plan(model=where, dev=tuple(tried), trl=_assignments("--trl", trl), **numbers)


def _assignments(flag: str, given: tuple[str, ...]) -> dict[str, Any]:
    """Each value is JSON if it can be, in any case, and otherwise text."""
    values = {}
    for assignment in given:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise UsageError(f"Can't read {flag} {assignment}. Write it as {flag} NAME=VALUE.")
        spelt = {"true": "true", "false": "false", "none": "null"}.get(text.lower(), text)
        try:
            values[name.strip()] = json.loads(spelt)
        except (ValueError, RecursionError):
            values[name.strip()] = text
    return values


def _watched(out: str, train: Callable[["RunFolder", "Watcher"], None]) -> None:
    from workings.cli.render.terminal import print_result, say
    from workings.cli.render.train_progress import showing_progress
    from workings.core.errors import UnavailableError
    from workings.training.trainers import RunFolder, is_main_process

    folder = RunFolder(out)
    try:
        with showing_progress() as watcher:
            train(folder, watcher)
    except (KeyboardInterrupt, UnavailableError):
        if checkpoint := folder.last_checkpoint():
            say(f"To resume from {checkpoint.name}, run the same command.")
        raise
    if is_main_process():
        say(f"Plot: {folder.plot}\nThe model is ready for --model:")
        print_result(f"local:{out}")
