"""Figures as a reader sees them, in the terminal and on the page alike."""

from workings.evals.comparing import Comparison


def percent(rate: float | None) -> str:
    """A fraction as a percentage, or a dash if there is none."""
    return "-" if rate is None else f"{100 * rate:.1f}%"


def points(difference: float) -> str:
    """A difference between two fractions, in percentage points with a sign."""
    return f"{round(100 * difference, 1) + 0.0:+.1f}"


def probability(p_value: float) -> str:
    """A p-value, to as many digits as mean anything."""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def verdict_on(comparison: Comparison) -> str:
    """Claim a difference only where both the interval and the test show one."""
    low, high = comparison.interval
    if comparison.p_value >= 0.05 or low <= 0 <= high:
        return "unclear"
    return "better" if low > 0 else "worse"
