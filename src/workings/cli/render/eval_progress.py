"""The progress of an evaluation: bars on a terminal, and an occasional line elsewhere."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping

from rich import progress

from workings.cli.render.terminal import err, say
from workings.evals import RIGHT, SKIPPED, Result, Watcher
from workings.evals.report import percent

_SECONDS_BETWEEN_LINES = 30


@contextlib.contextmanager
def showing_progress() -> Iterator[Watcher]:
    """Yield a watcher that shows a run on standard error."""
    view = _View()
    try:
        yield Watcher(on_start=view.start, on_result=view.advance)
    finally:
        view.stop()


class _View:
    def __init__(self) -> None:
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[score]}"),
            progress.TimeRemainingColumn(),
            console=err,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=600,
        )
        self._tasks: dict[str, progress.TaskID] = {}
        self._totals: Mapping[str, int] = {}
        self._seen: dict[str, Counter[str]] = {}
        self._last_line = time.monotonic()

    def start(self, totals: Mapping[str, int], earlier: Mapping[str, Counter[str]]) -> None:
        self._totals = totals
        for name, total in totals.items():
            seen = self._seen[name] = Counter(earlier.get(name))
            self._tasks[name] = self._bars.add_task(
                name, total=total, completed=seen.total(), score=_score(seen)
            )
        if err.is_terminal:
            self._bars.start()

    def advance(self, result: Result) -> None:
        name, seen = result.strategy, self._seen[result.strategy]
        seen[result.outcome] += 1
        is_last = seen.total() == self._totals[name]
        if err.is_terminal:
            self._bars.update(self._tasks[name], advance=1, score=_score(seen))
        elif is_last or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{name}: {seen.total():,} of {self._totals[name]:,} done. {_score(seen)}")

    def stop(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()


def _score(seen: Counter[str]) -> str:
    scored = seen.total() - seen[SKIPPED]
    return f"{percent(seen[RIGHT] / scored)} right" if scored else ""
