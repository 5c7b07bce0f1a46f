"""What release 0.1.0 computed from stored inputs is what today's code computes from them."""

import json
import math
import tarfile

import pytest
from fixtures import pin
from support import INLINE, ROOT

import rayal

ERROR_BARS = {"noise", "low", "high", "half_sampling", "probability", "fitted", "saved"}
"""These come from models that are trained again."""
IMPROVED = {"coverage", "partial", "coverage-partial", "margin-partial"}
"""These strategies now choose other batches on purpose: stretches of whole words, and each word once."""


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/fixtures/results-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "results.json").read_bytes())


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


def mend_breaks_before_am(batch, is_by_margin):
    """The release suggested a break before SARA AM in one line. With a token fewer, that line scores a little lower."""
    rows = batch["rows"]
    for row in (row for row in rows if "|ำ" in row["suggestion"]):
        row.update(suggestion=row["suggestion"].replace("|ำ", "ำ"), length=row["length"] - 1)
        if is_by_margin:
            penalty = (row["score"] - row["log_margin"]) / math.log(row["length"] + 1)
            row["score"] = row["log_margin"] + penalty * math.log(row["length"])
    if is_by_margin:
        ranked = zip(sorted(rows, key=lambda row: row["score"]), rows, strict=True)
        batch["rows"] = [row | {"rank": place["rank"]} for row, place in ranked]


@pytest.mark.parametrize("name", [name for name in pin.BATCHES if name not in IMPROVED])
def test_every_strategy_gives_its_released_batch(pinned, name, monkeypatch):
    facts = pinned["batches"][name]["facts"]
    if name == "margin-code-points":  # the automatic floor is lower now, so short URLs count as junk; the rows stay
        del facts["guards"]["min_length"], facts["left_out"]["too_short"], facts["left_out"]["junk"]
    elif floor := facts["guards"]["min_length"]:
        monkeypatch.setitem(pin.BATCHES, name, pin.BATCHES[name] | {"min_length": floor})
    mend_breaks_before_am(pinned["batches"][name], name.startswith("margin"))
    batch = pin.select(name)
    assert_holds({"rows": batch.table.to_pylist(), "facts": batch.manifest}, pinned["batches"][name])


def test_a_stored_campaign_gives_its_released_curves(pinned):
    report = rayal.Campaign("campaign").report(half_samples=1, compute=INLINE)
    assert_holds(report, {key: pinned["report"][key] for key in ("series", "batches", "spent")})


def test_a_stored_campaigns_curve_stays_one_curve_after_a_new_round(pinned):
    campaign = rayal.Campaign("campaign")
    pin.play(campaign)
    [series] = campaign.report(half_samples=0, compute=INLINE)["series"]
    assert [point["round"] for point in series["points"] if point["arm"] == "active"] == [0, 1, 2]
