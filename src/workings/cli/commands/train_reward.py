"""`workings train reward`."""

import dataclasses
from pathlib import Path

import click

from workings.cli.commands.train_collect import exclude_option
from workings.core.errors import UsageError
from workings.core.loop import run_sync


@click.command("reward")
@click.argument("evaluations", nargs=-1, required=True, type=click.Path())
@click.option("--out", required=True, type=click.Path(), help="The JSON file to write.")
@exclude_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def reward(evaluations: tuple[str, ...], out: str, exclude: tuple[str, ...], as_json: bool) -> None:
    """Learn to tell right programs from wrong ones, from the logs of EVALUATIONS.

    It reports how well that works on held-out questions, beside the free checks and voting.
    --reward-model OUT then adds its score in 'workings train rl', or weighs a vote by it.

    \b
    Example:
      workings eval gsm8k-train --attempts 4 --limit 1000 --out runs/a
      workings train reward runs/a --out reward.json
    """
    from workings.cli.render.terminal import print_json, print_result, say
    from workings.confidence import read_reward_model
    from workings.core.files import check_writable, write_atomically
    from workings.training.examples import read_test_sets
    from workings.training.learned import attempts_in, learn

    check_writable(out)
    if Path(out).exists():
        try:
            read_reward_model(out)
        except UsageError:
            raise UsageError(f"{out} holds something else. Choose another --out.") from None
    tests = run_sync(read_test_sets(exclude))
    model, report = learn(list(attempts_in(dict.fromkeys(evaluations), tests)))
    write_atomically(out, model.as_text())
    if as_json:
        print_json({"version": 1, **dataclasses.asdict(report)})
    else:
        print_result(report.as_text())
        say(f"The reward model is in {out}.")
