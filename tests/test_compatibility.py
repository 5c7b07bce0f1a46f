"""What a release stored opens, whole; and what it offered is still offered."""

import ast
import inspect
import json
import tarfile
import tomllib

import pytest
from fixtures.interface import declared, printed
from support import INLINE, ROOT, jsonl

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.team.links import Links
from rayal.formats.label_files import read_labels, read_records
from rayal.formats.reader import ReadOptions
from rayal.text.sentence import UNKNOWN
from rayal.text.stretches import part_of


@pytest.fixture(params=[1, 2, 3, 4])
def sample(request, tmp_path):
    with tarfile.open(ROOT / f"tests/fixtures/version-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_stored_model_gives_the_same_logits(sample):
    """Release 0.1.0 gave a logit before SARA AM too, where no break can fall."""
    model = rayal.load(sample / "model.safetensors")
    for text, logits in json.loads((sample / "logits.json").read_text()).items():
        before_am = [None if letter == "ำ" else logit for logit, letter in zip(logits, text[1:], strict=True)]
        assert model.logits(text) == pytest.approx(before_am, abs=1e-5)


def test_a_stored_model_of_version_4_gives_the_same_logits_and_parts(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/model-4.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    model = rayal.load(tmp_path / "model.safetensors")
    for text, expected in json.loads((tmp_path / "cuts.json").read_text()).items():
        assert model.logits(text) == pytest.approx(expected["logits"], abs=1e-4)
        assert [list(span) for span in model.parts(text)] == expected["parts"]


def stored_batches(sample):
    return [
        [(r.id, r.text, r.suggestion) for r in records]
        for _, records in read_records([str(sample / "batches")], ReadOptions())
    ]


def test_a_stored_batch_reads_the_same_in_every_format(sample):
    files = stored_batches(sample)
    assert files == [files[0]] * 5


def select_from(sample, **more):
    return rayal.select(sample / "pool.parquet", scorer=sample / "model.safetensors", n=3, compute=INLINE, **more)


def test_a_stored_model_selects_the_stored_batch(sample):
    assert select_from(sample).table["id"].to_pylist() == [row[0] for row in stored_batches(sample)[0]]


def test_stored_batches_are_excluded(sample):
    assert select_from(sample, exclude=sample / "batches").manifest["left_out"]["known"] == 3


def test_a_stored_campaign_opens_whole(sample):
    campaign = rayal.Campaign(sample / "campaign")
    assert campaign.verify()["ok"]
    assert len({commit["type"] for commit in campaign.history()["commits"]}) >= 12


def test_a_stored_campaign_has_the_same_labels(sample):
    rayal.Campaign(sample / "campaign").export(sample / "now.jsonl")
    now = jsonl(sample / "now.jsonl")
    then = jsonl(sample / "labels.jsonl")
    assert [{key: row[key] for key in old} for row, old in zip(now, then, strict=True)] == then


def test_a_stored_campaign_that_had_finished_still_has(sample):
    campaign = rayal.Campaign(sample / "campaign")
    assert campaign.status()["status"] == "finished"
    assert campaign.round(compute=INLINE)["status"] == campaign.status()["status"] == "finished"


def test_a_stored_campaign_gives_its_report(sample):
    assert len(rayal.Campaign(sample / "campaign").report(half_samples=0, compute=INLINE)["series"]) == 2


def test_a_stored_campaign_goes_on(sample):
    toml = sample / "campaign/campaign.toml"
    lines = [
        line for line in toml.read_text("utf-8").splitlines() if not line.startswith(("pool =", "budget =", "team ="))
    ]
    toml.write_text("\n".join(['pool = "../pool.parquet"', "budget = 90", *lines]), "utf-8")
    result = rayal.Campaign(sample / "campaign").round(compute=INLINE)
    assert (result["status"], result["round"], result["inbox"]["accepted"]) == ("selected", 3, 0)
    known = {label.text: label for label in read_labels([str(sample / "labels.jsonl")], ReadOptions())}
    for row in (row for row in jsonl(result["batch"]) if row["text"] in known):
        assert set(part_of(known[row["text"]], (row["stretch_start"], row["stretch_end"])).gaps) == {UNKNOWN}


@pytest.mark.parametrize("sample", [1, 2], indirect=True)
@pytest.mark.long
def test_a_stored_campaign_keeps_the_settings_that_it_never_stated(sample):
    (sample / "campaign/campaign.toml").write_text('pool = "../pool.parquet"\nbudget = 30\nn = 4')
    campaign = rayal.Campaign(sample / "campaign")
    before = campaign.status()["arms"]
    assert campaign.round(compute=INLINE)["batch"].endswith(".jsonl")
    assert [arm["sentences"] - before[name]["sentences"] for name, arm in campaign.status()["arms"].items()] == [4, 4]


@pytest.mark.parametrize("sample", [1, 2], indirect=True)
def test_a_budget_for_each_arm_becomes_one_budget_with_as_much_left(sample):
    toml = sample / "campaign/campaign.toml"
    toml.write_text('pool = "../pool.parquet"\nbudget = 30\nn = 4\n[prior]\n')
    campaign = rayal.Campaign(sample / "campaign")
    before = campaign.status()
    left = sum(30 - arm["sentences"] for arm in before["arms"].values())
    assert before["budget"] - before["budget_used"] == left
    assert "budget = 30\n" in toml.read_text()

    issued = campaign.round(compute=INLINE)["issued"]
    after = rayal.Campaign(sample / "campaign").status()
    assert (after["budget"], after["budget_used"]) == (before["budget"], before["budget_used"] + issued)
    assert tomllib.loads(toml.read_text())["budget"] == before["budget"]


@pytest.mark.parametrize("sample", [3, 4], indirect=True)
class TestAServedCampaign:
    def test_it_opens_whole(self, sample):
        assert rayal.Campaign(sample / "served").verify()["ok"]

    def test_its_spool_gives_the_same_labels(self, sample):
        rayal.Campaign(sample / "served").export(sample / "now.jsonl")
        assert jsonl(sample / "now.jsonl") == jsonl(sample / "served.jsonl")

    def test_its_link_still_works(self, sample):
        assert Links(Store.open(str(sample / "served"))).voter_with((sample / "secret.txt").read_text()) == "a"

    def test_it_goes_on_and_buys_nothing_twice(self, sample):
        campaign = rayal.Campaign(sample / "served")
        assert campaign.round(compute=INLINE)["round"] == 2
        campaign.export(sample / "out.jsonl", set="pending")
        issued, had = ({row["text"] for row in jsonl(sample / name)} for name in ("out.jsonl", "served.jsonl"))
        assert len(issued - had) == campaign.status()["pending"]


RELEASED = set((ROOT / "tests/fixtures/interface.txt").read_text().splitlines())
"""A line may be taken out of this file only when the changelog gives an upgrade step for it."""


def test_every_released_command_flag_function_argument_and_default_stays():
    assert {line for line in RELEASED if " --json ." not in line} - declared() == set()


def test_every_documented_json_key_stays(tmp_path):
    assert {line for line in RELEASED if " --json ." in line} - printed(tmp_path) == set()


@pytest.mark.parametrize("name", rayal.__all__)
def test_the_public_names_say_what_they_are(name):
    """The docstring is read from the source, since a dataclass that has none makes one up."""
    [definition] = ast.parse(inspect.getsource(getattr(rayal, name))).body
    summary = (ast.get_docstring(definition) or "").split("\n\n")[0]
    assert summary.endswith(".")
    assert len(summary.split()) >= 3
