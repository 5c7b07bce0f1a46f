"""A campaign neither gets stuck nor wastes its budget, and says what will help."""

from pathlib import Path

import pytest
from support import INLINE, write_pool

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.model.random_rows import random_stretch
from rayal.simulation.annotator import SimulatedAnnotator
from rayal.simulation.trials import issued_rows
from rayal.teaching.steps import PoolTeaching
from rayal.text.sentence import Sentence


@pytest.fixture
def long_rows(corpus):
    """The gold label of each row, which has thirty sentences."""
    sentences = [sentence.tokens for _, sentence in corpus.pool]
    rows = [[word for tokens in sentences[at : at + 30] for word in (*tokens, " ")][:-1] for at in range(0, 3000, 30)]
    return {label.text: label for label in map(Sentence.from_tokens, rows)}


@pytest.fixture
def on_long_rows(plain, long_rows, tmp_path):
    return plain(pool=write_pool(tmp_path / "pool.parquet", list(long_rows)))


def answer(team, gold):
    return team.deliver(SimulatedAnnotator(slips=0, seed=0).answer(issued_rows(Store.open(team.campaign.url)), gold))


def test_a_first_batch_of_long_rows_is_no_larger_than_one_of_sentences(on_long_rows):
    on_long_rows.round()
    assert 1000 < on_long_rows.campaign.status()["spent"]["code_points"] < 2500


def test_a_campaign_goes_on_from_stretches_in_every_set(on_long_rows, long_rows):
    for _ in range(3):
        issued = on_long_rows.round()["issued"]
        assert answer(on_long_rows, long_rows) == {"accepted": issued}
    ledger = Store.open(on_long_rows.campaign.url).ledger()
    for part in ("seed", "validation", "test"):
        assert all(entry.shown <= 300 for entry in ledger.parts[part].values())
        for label in ledger.labels(part):
            assert all(gap in (true, 2) for gap, true in zip(label.gaps, long_rows[label.text].gaps, strict=True))


def test_an_exported_stretch_of_a_set_can_be_revised(on_long_rows, long_rows, tmp_path):
    on_long_rows.round()
    answer(on_long_rows, long_rows)
    on_long_rows.campaign.export(tmp_path / "test.jsonl", set="test")
    result = on_long_rows.campaign.revise(tmp_path / "test.jsonl")
    assert (result["changed"], result["rejected"]) == (0, 0)


def test_a_row_with_no_space_is_still_bought_as_a_stretch():
    assert random_stretch("น้ำตก" * 200, 0) == (0, 150)


def test_any_failure_of_a_teaching_holds_up_no_batch(team, monkeypatch, caplog):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(PoolTeaching, "improved", fail)
    assert team(teach=True).round()["status"] == "selected"
    assert "MemoryError" in caplog.text


def test_a_wholly_unsure_first_batch_points_to_the_disputes(plain):
    team = plain()
    rows = team.rows()
    team.deliver(
        [{"id": row["id"], "text": row["text"], "partial": "?".join(row["text"]), "seconds": 2.0} for row in rows]
    )
    with pytest.raises(rayal.InputError, match="rayal disputes"):
        team.round()
    assert "rayal disputes" in team.campaign.status()["next"]


def test_a_pool_of_one_pattern_is_called_that(plain, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", [f"พัสดุเลขที่ {5000 + 7 * n} ถึงปลายทางแล้ว" for n in range(500)])
    with pytest.raises(rayal.InputError, match=r"near-copies.*pattern"):
        plain(pool=pool).round()


@pytest.mark.parametrize("bad", [{"budget": -1}, {"train": "missing.txt"}])
def test_a_refused_campaign_leaves_no_pool_behind(gold, tmp_path, bad):
    with pytest.raises(rayal.InputError):
        rayal.Campaign.init(tmp_path / "campaign", pool=list(gold)[:50], **bad)
    assert not list(tmp_path.iterdir())


def test_verify_looks_at_first_and_redo_batches(plain):
    team = plain(team=["a", "b"], overlap=0)
    first = team.campaign.round(compute=INLINE)["batch"]
    team.deliver(team.answered(team.rows(first)))
    redo = team.campaign.retract(annotator="b")["batch"]
    for path in first, redo:
        Path(path).write_text("{}\n")
    assert sorted(problem.partition(": ")[0] for problem in team.campaign.verify()["problems"]) == sorted([first, redo])
