"""`workings train collect`."""

import contextlib
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workings.cli.options.common import data_option, limit_option, rate_option, tolerance_option
from workings.cli.options.help_sections import Sectioned
from workings.cli.options.solving import sandbox_by_flags, solver_options
from workings.core.errors import NoValueError, UsageError
from workings.core.loop import run_sync

if TYPE_CHECKING:
    from workings.evals import ProblemSet
    from workings.training.examples import Collection

exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="TEST_SET",
    help="Leave out whatever overlaps this file or built-in set; NAME=PATH reads a local copy. "
    "Repeatable.",
)


@click.command("collect", cls=Sectioned)
@click.argument("problems", required=False)
@click.option("--out", required=True, type=click.Path(), help="The JSON Lines file to write.")
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=click.Path(),
    help="Ask no model: read this evaluation, record or folder of records. Repeatable.",
)
@exclude_option
@data_option
@limit_option
@click.option(
    "--strategy",
    default="pal",
    metavar="NAME",
    help="The strategy that solves them. [default: pal]",
)
@click.option(
    "--attempts",
    type=click.IntRange(1, 1024),
    metavar="N",
    default=1,
    help="Attempts at each problem.",
)
@tolerance_option
@click.option(
    "--concurrency",
    type=click.IntRange(1, 1024),
    metavar="N",
    default=8,
    help="Problems at once. [default: 8]",
)
@rate_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@solver_options
def collect(
    problems: str | None,
    out: str,
    sources: tuple[str, ...],
    exclude: tuple[str, ...],
    data: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write examples of programs that run to the right answers of PROBLEMS.

    PROBLEMS is a built-in training set, or a file as for 'workings eval'. The model's replies are
    logged in OUT.run, so the same command resumes. With --from, only records need PROBLEMS, for
    their right answers.

    \b
    Examples:
      workings train collect gsm8k-train --attempts 4 --exclude gsm8k --out examples.jsonl
      workings train collect --from runs/a --from runs/b --out examples.jsonl
      workings train collect problems.csv --from records/ --out examples.jsonl
    """
    from workings.core.files import check_writable, write_atomically
    from workings.training.examples import collect, found_in, open_for_training, read_test_sets
    from workings.training.rewards import Judge

    if not (problems or sources):
        raise UsageError("Name the PROBLEMS to solve, or give --from an evaluation or records.")
    if sources and (options["limit"] or options["attempts"] > 1 or "model" in options["solving"]):
        raise UsageError(
            "With --from no model is asked. Leave out --model, --limit and --attempts."
        )
    inputs = (problems, data, *sources, *exclude)
    if Path(out).resolve() in (Path(each).resolve() for each in inputs if each):
        raise UsageError(f"{out} is one of the inputs. Choose another --out.")
    check_writable(out)
    tests = run_sync(read_test_sets(exclude))
    with contextlib.ExitStack() as stack:
        sandbox = stack.enter_context(sandbox_by_flags(options["solving"]))
        asked = stack.enter_context(run_sync(open_for_training(problems, data))) if problems else ()
        if asked and not sources:
            sources = (_sample(asked, f"{out}.run", **options),)
        answers = itertools.chain.from_iterable(found_in(each, asked) for each in sources)
        made = run_sync(collect(answers, tests, Judge(sandbox, options["tolerance"])))
    if made.rows:
        write_atomically(out, made.as_text())
    _show(made, out, as_json)
    if not made.rows:
        mend = (
            "Name the PROBLEMS that hold the records' right answers."
            if made.left_out["no_gold"]
            else "Try more --attempts, or a stronger --model."
        )
        raise NoValueError(f"No answer gave an example, so {out} was not written. {mend}")


def _sample(problems: "ProblemSet", folder: str, strategy: str, **options: Any) -> str:
    from workings.cli.render.eval_progress import showing_progress
    from workings.evals import Plan, evaluate

    with showing_progress() as watcher:
        run_sync(evaluate(problems, Plan(strategies=[strategy], **options), Path(folder), watcher))
    return folder


def _show(made: "Collection", out: str, as_json: bool) -> None:
    from workings.cli.render.terminal import print_json, print_result
    from workings.training.examples import REASONS

    left_out = {reason: made.left_out[reason] for reason in REASONS}
    if as_json:
        counts = {"answers": made.answers, "examples": len(made.rows), "repairs": made.repairs}
        print_json({"version": 1, **counts, "left_out": left_out})
        return
    lines = [
        (made.answers, "answers"),
        *((count, f"left out: {REASONS[reason]}") for reason, count in left_out.items() if count),
        *([(made.repairs, "repairs, each a further example")] if made.repairs else []),
        (len(made.rows), f"examples in {out}" if made.rows else "examples"),
    ]
    width = max(len(f"{count:,}") for count, _ in lines)
    for count, words in lines:
        print_result(f"{count:>{width},} {words}")
