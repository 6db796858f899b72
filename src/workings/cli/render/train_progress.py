"""The progress of training: a bar on a terminal, and an occasional line elsewhere."""

import contextlib
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence

from rich import progress

from workings.cli.render.terminal import err, say
from workings.training.trainers import Watcher

_SECONDS_BETWEEN_LINES = 30
_SHOWN = {
    "reward": "reward {:.2f}",
    "execution_success": "{:.0%} ran",
    "accuracy": "{:.0%} right",
    "mixed_groups": "{:.0%} of groups differ",
}
_FEW_GROUPS = 0.5


@contextlib.contextmanager
def showing_progress() -> Iterator[Watcher]:
    """Yield a watcher that shows a run on standard error."""
    view = _View()
    try:
        yield Watcher(on_start=view.start, on_step=view.advance, on_end=_sum_up)
    finally:
        view.stop()


class _View:
    def __init__(self) -> None:
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeRemainingColumn(),
            console=err,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=3600,
        )
        self._task = self._bar.add_task("", start=False)
        self._total = 0
        self._last_line = float("-inf")

    def start(self, done: int, total: int) -> None:
        self._total = total
        say(
            f"Resuming at step {done:,} of {total:,}." if done else f"Training for {total:,} steps."
        )
        self._bar.reset(self._task, total=total, completed=done)
        if err.is_terminal:
            self._bar.start()

    def advance(self, step: int, figures: Mapping[str, float]) -> None:
        if words := _words(figures, "dev_"):
            say(f"Step {step:,}, on the development problems: {words}")
            return
        words = _words(figures) or f"loss {figures.get('loss', float('nan')):.3f}"
        if err.is_terminal:
            self._bar.update(self._task, completed=step, description=words)
        elif step == self._total or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"Step {step:,} of {self._total:,}: {words}")

    def stop(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def _sum_up(steps: Sequence[Mapping[str, float]]) -> None:
    """Say whether the run had anything to learn from, and how far it moved the model."""
    if mixed := [step["mixed_groups"] for step in steps if "mixed_groups" in step]:
        share = statistics.fmean(mixed)
        mend = " The others taught nothing: try --choose-by, or more --attempts."
        say(f"Rewards differed in {share:.0%} of groups.{mend * (share < _FEW_GROUPS)}")
    if moved := [step for step in steps if {"step_size", "distance"} <= step.keys()]:
        size = statistics.fmean(step["step_size"] for step in moved)
        say(
            f"A step changed the weights by {100 * size:.2g}% on average, "
            f"and the whole run by {100 * moved[-1]['distance']:.2g}%."
        )


def _words(figures: Mapping[str, float], prefix: str = "") -> str:
    shown = {prefix + name: form for name, form in _SHOWN.items()}
    return ", ".join(form.format(figures[name]) for name, form in shown.items() if name in figures)
