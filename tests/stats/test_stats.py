import numpy as np
import pytest
from curve_worlds import World, coverage, false_claims

from rayal.campaign.curves.halves import for_one_model, halves
from rayal.settings.training import Training
from rayal.stats.curves import ACTIVE
from rayal.stats.gains import first_vs_final, last_vs_max
from rayal.stats.uncertainty import band, bootstrap_covariance, half_sampling, mean_gain

PASSIVE_F1 = (0.900, 0.904, 0.907, 0.909, 0.911, 0.914, 0.913)


def curve(*f1s):
    return [(1000 * (index + 1), f1) for index, f1 in enumerate(f1s)]


@pytest.mark.parametrize(
    ("active", "cautious", "lenient"),
    [
        ((0.903, 0.907, 0.911, 0.915, 0.916, 0.917, 0.918), 1 / 3, 3 / 7),  # the paper's 33% and 43%
        ((0.903, 0.909, 0.915, 0.912, 0.916, 0.917, 0.918), 1 - 5000 / 6000, 1 - 3000 / 7000),
    ],
)
def test_the_papers_gains(active, cautious, lenient):
    assert last_vs_max(curve(*active), curve(*PASSIVE_F1)).gain == pytest.approx(cautious)
    assert first_vs_final(curve(*active), curve(*PASSIVE_F1)).gain == pytest.approx(lenient)


@pytest.mark.parametrize(
    ("measure", "active", "status"),
    [
        (first_vs_final, (0.9, 0.913), "not reached"),
        (last_vs_max, (0.9, 0.914), "not reached"),
        (last_vs_max, (0.92, 0.9), "inconclusive"),
        (last_vs_max, (0.92,), "inconclusive"),
        (first_vs_final, (0.92,), "inconclusive"),
    ],
)
def test_no_gain_is_a_proper_answer(measure, active, status):
    assert measure(curve(*active), curve(*PASSIVE_F1)).status == status


def test_there_is_no_gain_to_measure_if_random_labels_did_not_help():
    assert first_vs_final([(0, 0.92)], [(0, 0.92), (1000, 0.91)]).status == "inconclusive"


def test_a_crossing_can_be_interpolated():
    assert first_vs_final(curve(0.910, 0.916), curve(*PASSIVE_F1), interpolate=True).active == pytest.approx(1500)


def test_a_band_is_students_interval():
    assert band([[1.0], [2.0], [3.0]])["high"] == pytest.approx([2 + 4.303 / 3**0.5], abs=1e-3)


def test_the_mean_gains_interval_resamples_the_trials():
    passive = [[(0, 0.90), (100, 0.92)], [(0, 0.90), (100, 0.92)]]
    gain = mean_gain([[(0, 0.90), (50, 0.93)], [(0, 0.90), (50, 0.95)]], passive)
    assert (gain["gain"], gain["low"], gain["high"]) == pytest.approx((0.75, 2 / 3, 0.8))


def test_the_bootstrap_equals_drawing_new_test_sets():
    random = np.random.default_rng(0)

    def test_set():
        words = random.integers(5, 20, 400)
        first = random.binomial(words, 0.9)
        return [np.stack([right, words, words], axis=1) for right in (first, random.binomial(first, 0.98))]

    f1s = [[counts[:, 0].sum() / counts[:, 1].sum() for counts in test_set()] for _ in range(1500)]
    true = np.cov(np.array(f1s).T)
    np.testing.assert_allclose(bootstrap_covariance(test_set()), true, rtol=0.25)


def test_half_sampling_tells_the_sample_from_training_noise():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 4000, 50)).mean(axis=2)  # an F1 that is a mean over 100 sentences
    noise = half_sampling(np.stack([first, second, first], axis=1) + random.normal(0, 0.1, (4000, 3)))
    assert (noise.sample, noise.training) == pytest.approx((1 / 100, 0.01), rel=0.1)


def test_both_arms_get_the_same_halves_of_the_seed():
    seed = [f"seed {i}" for i in range(20)]
    is_seed = np.arange(30) < 20
    active, passive = (halves(seed + [f"{arm} {i}" for i in range(10)], is_seed, 0, 3) for arm in "ap")
    assert active[:20].tolist() == passive[:20].tolist()
    assert (active[:20].sum(), active[20:].sum()) == (10, 5)


def test_a_half_keeps_the_training_settings_but_not_the_choice_of_scorer():
    settings = Training(seed=7, device="cuda", replicas=3, mix={"perceptron": 1}, combine="mean")
    assert for_one_model(settings) == Training(seed=7, device="cuda")


def test_the_labels_needed_invert_the_curve():
    curves = World(0, 7, identical=False).look(7)
    rising = curves.reach[ACTIVE] > 0
    np.testing.assert_allclose(curves.size_for(ACTIVE, curves.f1(ACTIVE, 12))[rising], 12, rtol=1e-6)
    assert np.isinf(curves.size_for(ACTIVE, 2.0)).all()


@pytest.mark.long
def test_intervals_cover_the_truth():
    shares = coverage(1000)
    print(shares)
    assert all(0.85 <= share <= 0.95 for share in shares.values()), shares


@pytest.mark.parametrize("campaigns", [100, pytest.param(1000, marks=pytest.mark.long)])
def test_identical_arms_seldom_claim_a_gain(campaigns):
    share = false_claims(campaigns)
    print(share)
    assert share <= 0.07
