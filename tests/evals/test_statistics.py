import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from workings.evals.statistics import mcnemar, mean_rate, paired_difference, pass_at, quantiles


@pytest.mark.parametrize(("right", "count"), [(0, 10), (10, 10), (1, 1), (81, 263), (943, 1318)])
def test_one_attempt_gives_wilsons_interval(right, count):
    mean, interval = mean_rate([1] * right + [0] * (count - right))
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert mean == pytest.approx(right / count)
    assert interval == pytest.approx(tuple(expected), abs=1e-6)


def test_attempts_that_always_agree_do_not_narrow_the_interval():
    rates = [1.0] * 30 + [0.0] * 20
    assert mean_rate(rates, attempts=8)[1] == pytest.approx(mean_rate(rates)[1])


def test_the_interval_over_attempts_covers_the_truth():
    draw, covered = random.Random(0), 0
    for _ in range(400):
        chances = [draw.betavariate(0.9, 0.6) for _ in range(60)]
        rates = [sum(draw.random() < chance for _ in range(4)) / 4 for chance in chances]
        low, high = mean_rate(rates, attempts=4)[1]
        covered += low <= 0.6 <= high
    assert 0.92 <= covered / 400 <= 0.98


def test_the_paired_interval_is_walds_with_half_added_to_each_cell():
    difference, interval = paired_difference([1] * 1 + [-1] * 7 + [0] * 13)
    wins, losses, count = 1.5, 7.5, 23
    half = 1.96 * (wins + losses - (wins - losses) ** 2 / count) ** 0.5 / count
    assert difference == pytest.approx(-6 / 21)
    assert interval == pytest.approx((-6 / 23 - half, -6 / 23 + half), abs=1e-4)


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_mcnemar_is_the_exact_binomial_test(wins, losses):
    expected = min(1, 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5))
    assert mcnemar(wins, losses) == pytest.approx(expected, rel=1e-6, abs=1e-200)


def test_pass_at_k_counts_the_draws_that_hold_a_right_attempt():
    assert [pass_at(k, 4, 1) for k in (1, 2, 4)] == [0.25, 0.5, 1]
    assert pass_at(4, 4, 0) == 0


def test_quantiles_are_by_nearest_rank():
    assert quantiles(range(100, 0, -1), 0.5, 0.95) == [50, 95]
