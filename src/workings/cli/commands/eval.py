"""`workings eval`, and what it can do with a finished run."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workings.cli.options.common import data_option, limit_option, rate_option, tolerance_option
from workings.cli.options.help_sections import Sectioned
from workings.cli.options.solving import solver_options
from workings.core.errors import UnavailableError, UsageError
from workings.core.loop import run_sync

if TYPE_CHECKING:
    from workings.evals import Log

_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_out = click.option(
    "--out", type=click.Path(), help="The folder for the log and report. [default: in the cache]"
)
_scorer = click.option(
    "--scorer", metavar="FILE.py:NAME", help="Your own function, in place of the grader."
)


class _WithOthers(Sectioned):
    """Takes a data set's name, unless that is the name of one of the other commands here."""

    @property
    def others(self) -> tuple[click.Command, ...]:
        return _list, _report, _regrade, _compare

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        for other in self.others:
            if args[:1] == [other.name]:
                return other.make_context(f"{info_name} {other.name}", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command("eval", cls=_WithOthers)
@click.argument("dataset")
@click.option(
    "--strategy",
    "strategies",
    metavar="A,B",
    multiple=True,
    help="The strategies to compare, such as direct,cot,pal. [default: pal]",
)
@data_option
@limit_option
@click.option("--topic", metavar="NAME", help="Only the problems of one topic, such as easy.")
@_out
@click.option(
    "--attempts",
    type=click.IntRange(1, 1024),
    metavar="N",
    default=1,
    help="Independent attempts at each problem, for pass@k and majority@k.",
)
@tolerance_option
@_scorer
@click.option(
    "--concurrency",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Problems at once. [default: 8, or enough to fill the cluster]",
)
@click.option(
    "--cluster", metavar="ADDRESS", help="Solve the problems on this Dask scheduler's workers."
)
@rate_option
@_json
@solver_options
def command(dataset: str, data: str | None, out: str | None, as_json: bool, **options: Any) -> None:
    """Score strategies on DATASET: a built-in one, or your own JSON Lines or CSV file.

    The same command with the same --out resumes a run, or adds strategies and problems to it.

    \b
    Examples:
      workings eval gsm8k --strategy direct,cot,pal --limit 100 --out runs/a
      workings eval problems.csv --model ollama:qwen3 --attempts 8
      workings eval dabench --data DA-Agent/data --topic easy --limit 50
      workings eval math --model openai:NAME --cluster tcp://10.0.0.5:8786

    \b
    With no model:
      workings eval list           The built-in data sets
      workings eval report RUN     A run's scores, even while it goes on
      workings eval regrade RUN    Grade it afresh, or run its programs again
      workings eval compare A B    The paired difference between two runs
    """
    from workings.cli.render.eval_progress import showing_progress
    from workings.cli.render.terminal import say
    from workings.core.settings import load_settings
    from workings.evals import Log, Plan, evaluate, holds_results, load_scorer, open_problems

    options["scorer"] = load_scorer(options["scorer"]) if options["scorer"] else None
    named = ",".join(options.pop("strategies")) or load_settings().strategy or "pal"
    plan = Plan(strategies=re.findall(r"[^,\s]+", named), **options)
    with run_sync(open_problems(dataset, data)) as problems:
        folder = _folder(out, problems.origin.name)
        resume = f"To resume, run the same command{'' if out else f' with --out {folder}'}."
        try:
            with showing_progress() as watcher:
                log = run_sync(evaluate(problems, plan, folder, watcher))
        except KeyboardInterrupt:
            say(resume)
            raise
        except UnavailableError as error:
            if not holds_results(folder):
                raise
            _show(Log(folder), as_json)
            raise UnavailableError(f"{error} What was finished is kept. {resume}") from error
    _show(log, as_json)


@click.command("list")
@_json
def _list(as_json: bool) -> None:
    """List the built-in data sets."""
    from workings.cli.render.eval_tables import show_datasets
    from workings.cli.render.terminal import print_json
    from workings.core.stored import to_json
    from workings.evals import datasets

    if as_json:
        print_json({name: to_json(dataset) for name, dataset in datasets().items()})
    else:
        show_datasets()


@click.command("report")
@click.argument("run", type=click.Path())
@_json
def _report(run: str, as_json: bool) -> None:
    """Show the scores of the run in the folder RUN, and write its report again."""
    from workings.evals import Log

    _show(Log(run), as_json)


@click.command("regrade")
@click.argument("run", type=click.Path())
@_out
@click.option("--execute", is_flag=True, help="Run the programs again first.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Seconds for one program, with --execute. [default: the run's]",
)
@tolerance_option
@_scorer
@_json
def _regrade(run: str, out: str | None, as_json: bool, **options: Any) -> None:
    """Grade the run in the folder RUN afresh, as a new run. No model is used."""
    from workings.cli.render.eval_progress import showing_progress
    from workings.evals import Log, load_scorer, regrade

    options["scorer"] = load_scorer(options["scorer"]) if options["scorer"] else None
    if options["timeout"] and not options["execute"]:
        raise UsageError("--timeout is for programs that run again. Add --execute.")
    source = Log(run)
    folder = _folder(out, source.manifest.data.name)
    with showing_progress() as watcher:
        log = run_sync(regrade(source, folder, watcher=watcher, **options))
    _show(log, as_json)


@click.command("compare")
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@_json
def _compare(a: str, b: str, as_json: bool) -> None:
    """Show how much better the run in the folder B is than that in A, problem by problem."""
    from workings.cli.render.eval_tables import show_comparisons
    from workings.cli.render.terminal import print_json, print_result
    from workings.core.stored import to_json
    from workings.evals import Log, compare_runs
    from workings.evals.report import percent

    found = compare_runs(Log(a), Log(b))
    if as_json:
        print_json(to_json(found))
        return
    print_result(f"{found.dataset}: A is {a}, and B is {b}", style="bold")
    for change in found.changes:
        print_result(f"From A to B, {change}.")
    for each in found.comparisons:
        print_result(
            f"On {each.problems:,} problems, {each.first} has {percent(each.first_accuracy)} "
            f"and {each.second} has {percent(each.second_accuracy)}."
        )
    show_comparisons(found.comparisons)


def _folder(out: str | None, dataset: str) -> Path:
    from workings.cli.render.terminal import say
    from workings.evals import new_run_folder

    if out:
        return Path(out)
    folder = new_run_folder(dataset)
    say(f"Logging to {folder}", style="dim")
    return folder


def _show(log: "Log", as_json: bool) -> None:
    from workings.cli.render.eval_tables import show_summary
    from workings.cli.render.terminal import print_json, say
    from workings.core.stored import to_json
    from workings.evals import summarise
    from workings.evals.report import write_reports

    summary = run_sync(summarise(log))
    scores = summary.strategies.values()
    if summary.complete and not any(each.trials for each in scores):
        reason = next((result.reason for result in log), "")
        raise UsageError(f"Every problem was skipped. {reason}")
    if as_json:
        print_json(to_json(summary))
    else:
        show_summary(summary)
    if faults := summary.run.data.faults:
        say(f"\nAbout {summary.dataset}: {faults}", style="dim")
    if os.access(log.folder, os.W_OK):
        say(f"\nReport: {write_reports(log, summary)}")
