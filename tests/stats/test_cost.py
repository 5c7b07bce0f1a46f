"""The cost model, and the draws on which a conclusion rests."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.optimize import nnls

from rayal.settings.prior import Prior
from rayal.stats import cost, curves


def fitted(sizes, seconds):
    sums = defaultdict(int)
    for (_, shown, corrections), taken in zip(sizes.tolist(), seconds.tolist(), strict=True):
        pace, terms = cost.timing(shown, corrections, round(1000 * taken))
        sums[pace] += np.array(terms)
    return cost.fit({pace: terms.tolist() for pace, terms in sums.items()})


@pytest.fixture
def sizes():
    random = np.random.default_rng(0)
    shown = random.integers(10, 200, 1000)
    return np.stack([np.ones_like(shown), shown, random.poisson(shown / 50)], axis=1)


@pytest.mark.parametrize("truth", [(4, 0.2, 5), (12, 0.1, -1)])
def test_the_fit_is_weighted_non_negative_least_squares(sizes, truth):
    seconds = sizes @ truth * np.random.default_rng(1).uniform(0.7, 1.3, len(sizes))
    weights = cost.CostModel().seconds(*sizes.T) ** -0.5
    assert fitted(sizes, seconds)[:3] == pytest.approx(nnls(sizes * weights[:, None], seconds * weights)[0], rel=0.01)


@pytest.mark.parametrize("slowness", [0.3, 1, 10])
def test_a_few_long_pauses_do_not_move_the_fit(sizes, slowness):
    truth = slowness * np.array([4, 0.2, 5])
    seconds = sizes @ truth
    seconds[::25] *= 40
    assert fitted(sizes, seconds)[:3] == pytest.approx(truth, rel=0.01)


def test_too_few_times_leave_the_defaults(sizes):
    assert fitted(sizes[: cost.LEAST_TIMED - 1], np.full(cost.LEAST_TIMED - 1, 9.0)) == cost.CostModel()


def test_a_constant_that_the_times_say_nothing_of_keeps_its_default(sizes):
    sizes[:, 2] = 0
    assert fitted(sizes, sizes @ [4, 0.2, 0]).per_correction == pytest.approx(cost.CostModel().per_correction)


def fitted_curves(lead):
    sizes = np.repeat([100.0, 200, 300], 2)
    arms = np.array([0, 1] * 3)
    f1s = 0.9 + 0.01 * np.log1p(sizes / 100) * (1 + lead * (arms == 0))
    return curves.fit(arms, sizes, f1s, 1e-6 * np.eye(6), 100, Prior())


@pytest.mark.parametrize("lead", np.linspace(-0.4, 0.4, 17))
def test_the_shown_interval_excludes_zero_exactly_when_a_conclusion_is_drawn(lead):
    fit = fitted_curves(lead)
    shown = curves.interval(fit.sure_gain(300), 1 - curves.SURE)
    chance = fit.chance_of_gain(300)
    assert ((shown["low"] or -1) > 0, (shown["high"] or -1) < 0) == (chance >= curves.SURE, chance <= 1 - curves.SURE)


def test_scattered_times_widen_the_interval():
    assert fitted_curves(0.3).sure_gain(300, 0.2).std() > 1.2 * fitted_curves(0.3).sure_gain(300).std()


def test_with_equal_arms_the_net_loss_is_the_control_arms_cost():
    assert np.median(fitted_curves(0).net_saving(300, 300)) == pytest.approx(-300, rel=0.05)


def test_a_slighter_lead_takes_more_rounds_to_show():
    assert [curves.rounds_to_know(chance, 3) for chance in (0.98, 0.9, 0.1, 0.5)] == [1, 7, 7, None]
