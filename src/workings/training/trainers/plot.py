"""The picture of a run."""

import io
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, float]]

_PANELS = {
    "loss": "Loss",
    "reward": "Reward",
    "execution_success": "Execution success",
    "accuracy": "Accuracy",
    "mixed_groups": "Groups whose rewards differ",
}
_RATES = ("execution_success", "accuracy", "mixed_groups")
_TRAINING, _DEV = "#2563eb", "#d97706"


def plot(rows: Rows, steps: int) -> bytes:
    """Draw a panel for each figure that the rows have, as a PNG."""
    from matplotlib.figure import Figure

    have = {name.removeprefix("dev_") for row in rows for name in row}
    if any("reward" in row for row in rows):
        have.discard("loss")  # GRPO's says nothing of progress
    names = [name for name in _PANELS if name in have] or ["loss"]
    figure = Figure(figsize=(max(5, 3.3 * len(names)), 3), dpi=130, layout="constrained")
    legend: dict[str, Any] = {}
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        _panel(axes, rows, name, steps)
        legend |= {
            label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    if legend:
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _panel(axes: Any, rows: Rows, name: str, steps: int) -> None:
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    at, values = _series(rows, name)
    if values:
        window = max(1, steps // 10)
        means = [statistics.fmean(values[max(0, n - window + 1) : n + 1]) for n in range(len(at))]
        axes.plot(at, values, color=_TRAINING, alpha=0.25, linewidth=1)
        label = f"training batches, mean of the last {window}" if window > 1 else "training batches"
        axes.plot(at, means, color=_TRAINING, label=label, marker="." if len(at) == 1 else "")
    at, values = _series(rows, f"dev_{name}")
    if values:
        axes.plot(at, values, "o-", color=_DEV, label="development problems", clip_on=False)
    if name in _RATES:
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=_PANELS[name], xlabel="step", xlim=(0, steps))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)


def _series(rows: Rows, name: str) -> tuple[list[float], list[float]]:
    having = [row for row in rows if name in row]
    return [row["step"] for row in having], [row[name] for row in having]
