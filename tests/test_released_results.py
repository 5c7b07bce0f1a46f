"""What a release computed from stored inputs is what today's code computes from them."""

import json
import tarfile

import pytest
from fixtures import pin
from support import INLINE, ROOT

import rayal

ERROR_BARS = {"noise", "low", "high", "half_sampling", "probability", "fitted", "saved"}
"""These come from models that are trained again."""
RELEASES = ["0.1.0", "0.3.0", "0.4.0"]
CHANGED_SINCE_THE_RELEASE = set()
"""The batches that have changed on purpose. Empty this set at a release."""


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def results_of(release):
        with tarfile.open(ROOT / f"tests/fixtures/results-{release}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        monkeypatch.chdir(tmp_path)
        return json.loads((tmp_path / "results.json").read_bytes())

    return results_of


def assert_holds(now, then, place=""):
    """Keys may have been added since, and a float may differ in its last digits."""
    if isinstance(then, dict):
        for key in then.keys() - ERROR_BARS:
            assert_holds(now[key], then[key], f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, (ours, theirs) in enumerate(zip(now, then, strict=True)):
            assert_holds(ours, theirs, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then, rel=1e-5) if isinstance(then, float) else then), place


@pytest.mark.parametrize("name", sorted(pin.BATCHES.keys() - CHANGED_SINCE_THE_RELEASE))
def test_every_strategy_gives_the_latest_releases_batch(unpack, name):
    """A batch may change between releases, but only on purpose."""
    pinned = unpack(RELEASES[-1])["batches"][name]
    batch = pin.select(name)
    assert_holds({"rows": batch.table.to_pylist(), "facts": batch.manifest}, pinned)


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_campaign_gives_its_released_curves(unpack, release):
    pinned = unpack(release)["report"]
    report = rayal.Campaign("campaign").report(half_samples=1, compute=INLINE)
    assert_holds(report, {key: pinned[key] for key in ("series", "batches", "spent")})


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_campaigns_curve_stays_one_curve_after_a_new_round(unpack, release):
    unpack(release)
    campaign = rayal.Campaign("campaign")
    pin.play(campaign)
    [series] = campaign.report(half_samples=0, compute=INLINE)["series"]
    assert [point["round"] for point in series["points"] if point["arm"] == "active"] == [0, 1, 2]
