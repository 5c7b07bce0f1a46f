"""Every command that changes a campaign is killed at each of its writes, and then run again."""

import itertools
import json
import shutil
import signal
import tarfile
from pathlib import Path

import pytest
from annotators import Team
from killing import exit_status, forked
from support import INLINE, ROOT, jsonl, write_jsonl

import rayal

pytestmark = pytest.mark.long


def state(folder):
    """What users can see of a campaign, apart from where it lies."""
    campaign = rayal.Campaign(folder)
    assert campaign.verify()["ok"]
    for name in ("training", "answers", "pending"):
        campaign.export(folder.parent / f"{name}.jsonl", set=name, overwrite=True)
    status = campaign.status()
    return (
        [
            row | {"was": None}
            for name in ("training", "answers", "pending")
            for row in jsonl(folder.parent / f"{name}.jsonl")
        ],
        {path.name: path.read_bytes() for path in folder.glob("batches/[!.]*")},
        [status[key] for key in ("spent", "delivered", "rejected", "disputes", "status", "budget", "regime")],
    )


def kill_at_every_write(source, scratch, command, again=None):
    expected = shutil.copytree(source, scratch / "undisturbed/campaign")
    command(rayal.Campaign(expected))
    expected = state(expected)
    for write in itertools.count(1):
        folder = shutil.copytree(source, scratch / f"{write}/campaign")
        status = exit_status(forked(lambda folder=folder: (command(rayal.Campaign(folder)), 0)[1], write))
        (again or command)(rayal.Campaign(folder))
        assert state(folder) == expected, write
        shutil.rmtree(folder.parent)
        if status != -signal.SIGKILL:
            assert (status, write > 2) == (0, True)
            return


@pytest.fixture(scope="module")
def answered(data, gold, tmp_path_factory):
    """A team's first batch, with its answers in the inbox: a file for each row, and one with a rejected row."""
    folder = tmp_path_factory.mktemp("answered")
    team = Team(folder / "campaign", data, gold, folder, {"team": ["a", "b"], "n": 12, "model": "perceptron"})
    for number, row in enumerate(team.rows()):
        write_jsonl(team.location / f"inbox/{number}.jsonl", [row | {"segmented": gold.get(row["text"], "ok")}])
    write_jsonl(team.location / "inbox/odd.jsonl", [row | {"segmented": "ไม่|ใช่"}])
    shutil.rmtree(team.location / "cache")
    return team.location


@pytest.fixture(scope="module")
def taken_in(answered):
    folder = shutil.copytree(answered, answered.parent / "taken-in")
    rayal.Campaign(folder).ingest()
    return folder


def test_taking_in_many_files(answered, tmp_path):
    kill_at_every_write(answered, tmp_path, lambda campaign: campaign.ingest())


def test_retracting(taken_in, tmp_path):
    kill_at_every_write(taken_in, tmp_path, lambda campaign: campaign.retract("a"))


def test_a_round_publishes_what_a_killed_retraction_left(taken_in, tmp_path):
    def go_on(campaign):
        is_committed = any(commit["type"] == "retracted" for commit in campaign.history()["commits"])
        campaign.round(compute=INLINE) if is_committed else campaign.retract("a")

    kill_at_every_write(taken_in, tmp_path, lambda campaign: campaign.retract("a"), go_on)


def test_undoing_a_retraction(taken_in, tmp_path):
    def undo(campaign):
        if campaign.history()["commits"][-1]["type"] != "reinstated":
            campaign.undo()

    source = shutil.copytree(taken_in, tmp_path / "retracted")
    rayal.Campaign(source).retract("a")
    kill_at_every_write(source, tmp_path, undo)


def test_mending_a_label(taken_in, corpus, tmp_path):
    mend = tmp_path / "mend.jsonl"
    Path(mend).write_text(json.dumps({"tokens": list(corpus.train[0].text)}))
    kill_at_every_write(taken_in, tmp_path, lambda campaign: campaign.revise(mend))


def test_buying_the_first_sets_for_a_team(data, tmp_path):
    rayal.Campaign.init(tmp_path / "new", pool=data / "pool.parquet", n=5, team=["a", "b"])
    kill_at_every_write(tmp_path / "new", tmp_path, lambda campaign: campaign.round(compute=INLINE))


def once(event_type, command):
    """Gives a command that a user would not run again after seeing its commit in the history."""

    def unless_committed(campaign):
        if all(commit["type"] != event_type for commit in campaign.history()["commits"]):
            command(campaign)

    return unless_committed


@pytest.fixture(scope="module")
def revised(taken_in, corpus):
    """A new guideline has changed a few of the seed's labels."""
    folder = shutil.copytree(taken_in, taken_in.parent / "revised")
    labels = [label.tokens for label in corpus.train if len(label.tokens) > 3 and " " not in label.text][:5]
    rayal.Campaign(folder).revise([["".join(words[:2]), *words[2:]] for words in labels], "v2")
    return folder


class TestTheOtherCommands:
    def test_cancelling(self, answered, tmp_path):
        source = shutil.copytree(answered, tmp_path / "source", ignore=shutil.ignore_patterns("[0-9].jsonl"))
        kill_at_every_write(source, tmp_path, once("cancelled", lambda campaign: campaign.cancel()))

    def test_releasing(self, answered, tmp_path):
        source = shutil.copytree(answered, tmp_path / "source", ignore=shutil.ignore_patterns("[0-9].jsonl"))
        rayal.Campaign(source).cancel()
        kill_at_every_write(source, tmp_path, once("released", lambda campaign: campaign.release()))

    def test_adding_a_label(self, taken_in, tmp_path):
        label = write_jsonl(tmp_path / "own.jsonl", [{"segmented": "ร้านกาแฟดอยช้าง|เปิด|สาขา|ใหม่"}])
        kill_at_every_write(taken_in, tmp_path, lambda campaign: campaign.ingest(label, add=True))

    def test_starting_a_regime(self, taken_in, tmp_path):
        kill_at_every_write(taken_in, tmp_path, lambda campaign: campaign.regime())

    def test_undoing_a_revision(self, revised, tmp_path):
        kill_at_every_write(revised, tmp_path, once("undone", lambda campaign: campaign.undo()))

    def test_relabelling(self, revised, tmp_path):
        def relabel(campaign):
            last_types = [commit["type"] for commit in campaign.history()["commits"][-2:]]
            if last_types != ["requeued", "published"]:
                campaign.relabel(5)

        kill_at_every_write(revised, tmp_path, relabel)

    def test_converting_a_budget_for_each_arm(self, tmp_path):
        with tarfile.open(ROOT / "tests/fixtures/version-2.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        (tmp_path / "campaign/campaign.toml").write_text('pool = "pool.parquet"\nbudget = 30')
        kill_at_every_write(tmp_path / "campaign", tmp_path, lambda campaign: campaign.ingest())
