"""The benchmark's score, and how often each interval holds the value that it is an interval of."""

import functools

import numpy as np
import pytest

from gb_pixel_env.evaluation.statistics import (
    difference_interval,
    interval,
    interval_over_games,
    interval_over_seeds,
    score,
)

RUNS = 100
# Each kind of game's crossing rate, and how common that kind is.
POPULATIONS = [
    ([0, 1], [0.5, 0.5]),
    ([0, 1], [0.25, 0.75]),
    ([0, 1], [0.03, 0.97]),
    ([0, 0.9], [0.9, 0.1]),
    ([0.1, 0.5, 0.6], [0.3, 0.3, 0.4]),
    ([0], [1]),
    ([1], [1]),
]


def covered(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def test_the_score_counts_the_games_that_fail_and_the_interquartile_mean_does_not():
    crossed = [[0], [100], [100], [97], [100], [100], [99], [0]]

    result = score(crossed, RUNS)

    assert (result["score"], result["iqm"]) == pytest.approx((0.745, 0.99))
    assert score(crossed[::-1], RUNS) == result and result["seeds_interval"] is None
    assert result["performance"] == [(0, 1), (0.97, 0.75), (0.99, 0.625), (1, 0.5)]


@pytest.mark.parametrize("spread", [(0.3, 0.3), (2, 2), (8, 1)])
def test_the_seeds_interval_nearly_always_covers_with_three_seeds_of_eight_games(spread):
    rates = np.random.default_rng(0).beta(*spread, (1000, 8, 3))

    assert covered(map(interval_over_seeds, rates), spread[0] / sum(spread)) >= 0.9


def test_seeds_are_drawn_within_each_game_and_those_that_agree_are_not_certain():
    result = score([[0, 0, 0], [RUNS] * 3], RUNS)

    assert interval_over_seeds(np.array([[0.0, 0, 0], [1, 1, 1]])) == (0.5, 0.5)
    assert result["seeds_interval"] == result["runs_interval"]


@pytest.mark.parametrize("games", range(1, 9))
def test_the_interval_covers_the_mean_rate_of_all_the_games_that_might_have_been_drawn(games):
    rng, cached = np.random.default_rng(games), functools.cache(interval_over_games)

    for rates, chances in POPULATIONS:
        drawn = np.sort(rng.choice(rates, (2000, games), p=chances))

        assert covered(map(cached, map(tuple, drawn)), np.dot(rates, chances)) >= 0.95


@pytest.mark.parametrize("games", range(1, 9))
def test_the_runs_interval_covers_the_true_score_on_the_same_games(games):
    rng, known = np.random.default_rng(games), {}

    for rates in ([0], [1], [0.0015], [0.9985], [0.5], [0.02, 0.97], [1, 1, 0.3]):
        rates = np.resize(rates, games)
        for crossed in (drawn := rng.binomial(10, rates, (2000, games))).tolist():
            if sum(crossed) not in known:
                known[sum(crossed)] = score(np.c_[crossed], 10)["runs_interval"]

        assert covered(map(known.get, drawn.sum(axis=1)), rates.mean()) >= 0.95


def test_the_intervals_are_no_wider_than_they_need_be():
    """Eight games that always cross rule out a mean under which that is a 1 in 40 chance."""
    result = score([[RUNS]] * 8, RUNS)

    assert result["interval"] == pytest.approx((0.025 ** (1 / 8), 1), abs=0.005)
    assert result["runs_interval"] == pytest.approx((0.025 ** (1 / 800), 1))


@pytest.mark.parametrize("runs", [1, 10, 30, 100])
def test_the_intervals_of_a_rate_and_of_a_difference_cover_on_average(runs):
    chances = (rng := np.random.default_rng(runs)).dirichlet([1, 1, 1], 10_000)
    rates = rng.random(len(chances))

    low, high = np.transpose([interval(count, runs) for count in rng.binomial(runs, rates)])
    assert np.mean((low <= rates) & (rates <= high)) > 0.945

    counts, differences = rng.multinomial(runs, chances), chances[:, 0] - chances[:, 1]
    low, high = np.transpose([difference_interval(up, down, runs) for up, down, _ in counts])
    assert np.mean((low <= differences) & (differences <= high)) > 0.945
