"""An evaluation's scores, as tables in the terminal."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.table import Table

from workings.cli.render.terminal import out, print_result, safe
from workings.evals import FAILURES, Comparison, Scores, Summary, datasets
from workings.evals.report import percent, points, probability, verdict_on


def show_summary(summary: Summary) -> None:
    """Print each table that has something to say."""
    part = f" ({summary.run.topic})" if summary.run.topic else ""
    print_result(f"{summary.dataset}{part}, {summary.model}, seed {summary.run.seed}", style="bold")
    scored = {name: scores for name, scores in summary.strategies.items() if scores.trials}
    _table(
        ("Strategy", "pass@1", "95% interval", "Right", "Ran OK", "At first", "Tokens", "Seconds"),
        (_headline(name, scores) for name, scores in scored.items()),
    )
    for name, scores in scored.items():
        if scores.usage.cost:
            print_result(f"{name} cost ${scores.usage.cost:,.4f} at list prices.")
    show_comparisons(summary.comparisons)
    _table(
        ("Failures", *scored),
        (
            (label, *(f"{scores.failures[kind]:,}" for scores in scored.values()))
            for kind, label in FAILURES.items()
            if any(scores.failures[kind] for scores in scored.values())
        ),
    )
    _show_attempts(scored)
    _show_confidence(scored)
    _show_findings(scored)
    for name, scores in summary.strategies.items():
        for count, what in ((scores.skipped, "skipped"), (scores.unfinished, "unfinished")):
            if count:
                print_result(f"{name}: {count:,} {what}, and counted as neither right nor wrong.")


def show_comparisons(comparisons: Iterable[Comparison]) -> None:
    """Print the paired differences."""
    _table(
        ("Paired", "Points", "95% interval", "Won", "Lost", "McNemar p", ""),
        (
            (
                f"{each.second} - {each.first}",
                points(each.difference),
                " to ".join(map(points, each.interval)),
                f"{each.wins:,}",
                f"{each.losses:,}",
                probability(each.p_value),
                verdict_on(each),
            )
            for each in comparisons
        ),
    )


def show_datasets() -> None:
    """Print the built-in data sets."""
    rows = ((d.name, f"{d.size:,}", d.title, d.licence) for d in datasets().values())
    _table(("Name", "Problems", "What", "Licence"), rows, words=(0, 2, 3))


def _headline(name: str, scores: Scores) -> Sequence[str]:
    tokens = scores.usage.input_tokens + scores.usage.output_tokens
    return (
        name,
        percent(scores.accuracy),
        " to ".join(f"{100 * end:.1f}" for end in scores.interval or ()),
        f"{scores.right}/{scores.trials}",
        percent(scores.execution_success.rate),
        percent(scores.first_execution_success.rate),
        f"{tokens / scores.trials:,.0f}",
        f"{scores.seconds['median']:.2f}",
    )


def _show_attempts(scored: Mapping[str, Scores]) -> None:
    sizes = sorted({k for scores in scored.values() for k in scores.pass_at if k > 1})
    rows = [(f"pass@{k}", *(percent(s.pass_at.get(k)) for s in scored.values())) for k in sizes]
    for k in sizes:
        rows.append((f"majority@{k}", *(percent(s.majority_at.get(k)) for s in scored.values())))
    _table(("Attempts", *scored), rows)


def _show_confidence(scored: Mapping[str, Scores]) -> None:
    rows = [
        (
            f"{name}, {label}",
            f"{level.right.total:,}",
            percent(level.right.rate),
            percent(level.coverage.rate),
            percent(level.right_if_kept.rate),
        )
        for name, scores in scored.items()
        if scores.confidence["unchecked"].right != scores.confidence["doubtful"].right_if_kept
        for label, level in reversed(scores.confidence.items())
        if level.right.total
    ]
    _table(("Confidence", "Answers", "Right", "Coverage from here up", "Right"), rows)


def _show_findings(scored: Mapping[str, Scores]) -> None:
    rows = [
        (
            f"{name}, {label}",
            f"{share.count:,}/{share.total:,}",
            percent(share.rate),
            " to ".join(f"{100 * end:.1f}" for end in share.interval),
        )
        for name, scores in scored.items()
        for label, share in (
            ("wrong with no finding", scores.wrong_without_finding),
            ("right with a finding", scores.right_with_finding),
        )
        if share.interval
    ]
    _table(("Findings", "Answers", "Share", "95% interval"), rows)


def _table(
    heads: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[int] = (0,)
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for number, head in enumerate(heads):
        table.add_column(
            safe(head), justify="left" if number in words else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(safe, row))
    if table.row_count:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # for a terminal that can't show every letter
        out.print()
        out.print(table)
