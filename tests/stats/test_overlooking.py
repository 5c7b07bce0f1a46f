"""How much a person overlooks shows in how often they change the gaps that the model doubted."""

import numpy as np
import pytest

from rayal.stats.overlook_rate import BAND_EDGES, Band, estimate


def bands(share, gaps, slope, seed):
    """A simulated annotator's answers, at gaps whose logits are spread evenly."""
    dice = np.random.default_rng(seed)
    logits = dice.uniform(0, BAND_EDGES[-1], gaps)
    is_changed = dice.random(gaps) < (1 - share) / (1 + np.exp(slope * logits))
    band = np.digitize(logits, BAND_EDGES) - 1
    return [Band(int((band == at).sum()), int(is_changed[band == at].sum())) for at in range(len(BAND_EDGES) - 1)]


@pytest.mark.parametrize("slope", [0.4, 0.6, 1.0])
@pytest.mark.parametrize("share", [0.3, 0.6, 1.0])
def test_the_share_is_found_however_well_the_model_knows_itself(share, slope):
    shares = [estimate(bands(share, 3000, slope, seed)).share for seed in range(10)]
    assert np.mean(shares) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("gaps", [50, 500, 5000])
def test_a_careful_person_overlooks_nothing(gaps):
    assert sum(estimate(bands(0, gaps, 0.6, seed)).share > 0 for seed in range(50)) <= 2


def test_nothing_is_known_of_a_newcomer():
    newcomer = estimate(bands(0, 0, 0.6, 0))
    assert (newcomer.share, newcomer.error > 0.3) == (0, True)


@pytest.mark.parametrize("gaps", [20, 60, 200, 2000])
def test_overlooking_a_fifth_is_never_taken_for_not_reading(gaps):
    assert min(estimate(bands(0.2, gaps, 0.6, seed)).chance_of_reading for seed in range(100)) > 0.01
