"""`workings eval`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from workings.cli.solving import solver_options


@click.command("eval")
@click.argument("dataset")
@click.option("--strategy", default="pal")
@click.option("--data", type=click.Path())
@click.option("--limit", type=click.IntRange(1))
@click.option("--out", type=click.Path(), required=True)
@click.option("--concurrency", type=click.IntRange(1, 1024), default=8)
@solver_options
def command(dataset: str, solving: dict[str, Any], **flags: Any) -> int:
    """Score strategies on DATASET."""
    from workings.cli.terminal import print_result, say
    from workings.core.loop import run_sync
    from workings.evals import Plan, Watcher, evaluate, open_problems

    plan = Plan(
        strategies=flags["strategy"].split(","),
        solving=solving,
        limit=flags["limit"],
        concurrency=flags["concurrency"],
    )
    watcher = Watcher(on_result=lambda result: say(f"{result.key} {result.outcome}"))
    with run_sync(open_problems(dataset, flags["data"])) as problems:
        log = run_sync(evaluate(problems, plan, Path(flags["out"]), watcher))
    for (strategy, outcome), count in sorted(Counter((r.strategy, r.outcome) for r in log).items()):
        print_result(f"{strategy} {outcome} {count}")
    return 0
