"""What a release stored opens, whole; and what it offered is still offered."""

import json
import tarfile
import typing

import pytest
from annotators import texts
from fixtures.interface import declared, printed
from support import INLINE, ROOT, jsonl

import rayal
from rayal.campaign.log.events import Event
from rayal.formats.label_files import read_records
from rayal.formats.reading import ReadOptions


@pytest.fixture(params=sorted((ROOT / "tests/fixtures").glob("version-*.tar.xz")), ids=lambda path: path.name)
def sample(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_stored_model_gives_the_same_logits(sample):
    model = rayal.load(sample / "model.safetensors")
    for text, logits in json.loads((sample / "logits.json").read_text()).items():
        assert model.logits(text) == pytest.approx(logits, abs=1e-5)


def test_stored_batches_read_and_are_excluded(sample):
    files = [
        [(r.id, r.text, r.suggestion) for r in records]
        for _, records in read_records([str(sample / "batches")], ReadOptions())
    ]
    assert files == [files[0]] * 5
    options = {"scorer": sample / "model.safetensors", "n": 3, "compute": INLINE}
    assert rayal.select(sample / "pool.parquet", **options).table["id"].to_pylist() == [row[0] for row in files[0]]
    assert (
        rayal.select(sample / "pool.parquet", exclude=sample / "batches", **options).manifest["left_out"]["known"] == 3
    )


def test_a_stored_campaign_opens_whole_and_goes_on(sample):
    campaign = rayal.Campaign(sample / "campaign")
    assert campaign.verify()["ok"]
    assert len({commit["type"] for commit in campaign.history()["commits"]}) == 12 <= len(typing.get_args(Event))
    campaign.export(sample / "now.jsonl")
    assert jsonl(sample / "now.jsonl") == jsonl(sample / "labels.jsonl")
    assert len(campaign.report(half_samples=0, compute=INLINE)["series"]) == 2

    toml = sample / "campaign/campaign.toml"
    lines = [line for line in toml.read_text("utf-8").splitlines() if not line.startswith(("pool =", "budget ="))]
    toml.write_text("\n".join(['pool = "../pool.parquet"', "budget = 30", *lines]), "utf-8")
    result = campaign.round(compute=INLINE)
    assert (result["status"], result["round"], result["inbox"]["accepted"]) == ("selected", 3, 0)
    assert not texts(jsonl(result["batch"])) & texts(jsonl(sample / "labels.jsonl"))


RELEASED = {
    line for path in (ROOT / "tests/fixtures").glob("interface-*.txt") for line in path.read_text().splitlines()
}


def test_every_released_command_flag_function_argument_and_default_stays():
    assert {line for line in RELEASED if " --json ." not in line} - declared() == set()


def test_every_released_json_key_stays(tmp_path):
    assert {line for line in RELEASED if " --json ." in line} - printed(tmp_path) == set()


def test_the_public_names_say_what_they_are():
    assert all(getattr(rayal, name).__doc__ for name in rayal.__all__)
