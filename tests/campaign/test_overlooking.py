"""A campaign knows how much each person overlooks, learns in spite of it, and reports what is so.

The annotators are simulated, and answer from the labels of BEST's seed.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from support import INLINE, cli, jsonl, write_jsonl

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.model import marks
from rayal.campaign.model.models import Models
from rayal.execution.runner import inline
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe, to_pipe
from rayal.simulation.annotator import SimulatedAnnotator
from rayal.teaching import helps
from rayal.text.sentence import UNKNOWN, Sentence


@pytest.fixture(scope="module")
def best(corpora):
    labels = read_labels([str(corpora / "best/seed.txt")], ReadOptions())
    return {label.text: label for label in labels[:6000]}, labels[6000:]


class Rehearsal:
    """A campaign from no labels. `shares` says how much each person overlooks, and the empty name works alone."""

    def __init__(self, folder, best, shares, seed=0):
        self.folder = Path(folder)
        (self.gold, self.unseen) = best
        self.shares = shares
        self.folder.mkdir(exist_ok=True)
        settings = {"batch_format": "jsonl", "replicas": 1, "teach": False, "seed": seed}
        rayal.Campaign.init(self.folder / "c", pool=list(self.gold), team=[*filter(None, shares)], **settings)
        self.campaign = rayal.Campaign(self.folder / "c")
        self.dice = np.random.default_rng(seed)
        self.answers = []

    def play(self, batches):
        for _ in range(batches):
            rows = [self.answered(row) for row in jsonl(self.campaign.round(compute=INLINE)["batch"])]
            self.campaign.ingest(write_jsonl(self.folder / f"{len(self.answers)}.jsonl", rows))
            self.answers += rows
        return self

    def answered(self, row):
        gaps = np.frombuffer(self.gold[row["text"]].gaps, np.uint8)
        if row["suggestion"]:
            stands = self.dice.random(len(gaps)) < self.shares[row.get("annotator", "")]
            gaps = np.where(stands, np.frombuffer(from_pipe(row["suggestion"]).gaps, np.uint8), gaps)
        return row | {"segmented": to_pipe(Sentence(row["text"], gaps.tobytes()))}

    def overlooked(self):
        return {name: person["overlooked"] for name, person in self.campaign.annotators()["annotators"].items()}

    def models(self):
        store = Store.open(self.campaign.url)
        return Models.now(store, store.settings(), inline())

    def true_f1(self):
        return rayal.evaluate(rayal.train(campaign=self.campaign, compute=INLINE), self.unseen).word_f1


@pytest.fixture(scope="module")
def overlooking(best, tmp_path_factory):
    return Rehearsal(tmp_path_factory.mktemp("overlooking"), best, {"": 0.4}).play(10)


@pytest.fixture(scope="module")
def pair(best, tmp_path_factory):
    return Rehearsal(tmp_path_factory.mktemp("pair"), best, {"careful": 0, "hasty": 0.4}).play(8)


def test_one_person_alone_is_measured(overlooking):
    assert overlooking.overlooked() == {"": pytest.approx(0.4, abs=0.07)}


def test_each_member_of_a_team_is_measured(pair):
    assert pair.overlooked() == {"careful": 0, "hasty": pytest.approx(0.4, abs=0.1)}
    assert "overlooked" in cli("annotators", pair.campaign.url).out


def test_a_team_of_two_with_no_seed_gets_checks(pair):
    assert all(person["checks"] >= 7 for person in pair.campaign.annotators()["annotators"].values())


@pytest.mark.parametrize("seed", range(3))
def test_accepting_everything_is_named_within_150_rows(best, tmp_path, seed):
    team = Rehearsal(tmp_path, best, {"a": 0.2, "b": 1}, seed).play(3)
    assert len(team.answers) <= 150
    assert list(team.campaign.status()["far_off"]) == ["b"]


def test_accepting_everything_is_named_with_nobody_to_compare(best, tmp_path):
    assert list(Rehearsal(tmp_path, best, {"a": 1}).play(3).campaign.status()["far_off"]) == ["a"]


def test_overlooking_a_fifth_is_never_named(best, tmp_path):
    team = Rehearsal(tmp_path, best, {"a": 0, "b": 0.2})
    assert [team.play(1).campaign.status()["far_off"] for _ in range(8)] == [{}] * 8


def doubted_gaps(rehearsal):
    """Each gap that training leaves out, with its entry."""
    models = rehearsal.models()
    entries = {entry.text: entry for entry in models.ledger.training()}
    labels = models.trainer(None).train
    unknown = [(entries[label.text], at) for label in labels for at, gap in enumerate(label.gaps) if gap == UNKNOWN]
    return [(entry, at) for entry, at in unknown if entry.label.gaps[at] != UNKNOWN]


def test_only_gaps_that_were_left_as_suggested_are_doubted(overlooking):
    doubted = doubted_gaps(overlooking)
    assert len(doubted) > 100
    assert all(entry.label.gaps[at] == entry.issue.suggestion[at] for entry, at in doubted)


def test_a_careful_persons_gaps_are_never_doubted(pair):
    voters = [{answer.voter for answer in entry.answers} for entry, _ in doubted_gaps(pair)]
    assert voters == [{"hasty"}] * len(voters) != []


def test_a_ruling_is_believed(best, tmp_path):
    team = Rehearsal(tmp_path, best, {"": 0.6}).play(5)
    entry, _ = doubted_gaps(team)[0]
    [identity] = (row["id"] for row in team.answers if row["text"] == entry.text)
    team.campaign.revise(write_jsonl(tmp_path / "r.jsonl", [{"id": f"d-{identity}", "tokens": entry.label.tokens}]))
    assert entry.text not in {other.text for other, _ in doubted_gaps(team)}


def test_changing_a_word_everywhere_vouches_for_no_other_gap(best, tmp_path):
    team = Rehearsal(tmp_path, best, {"": 0.6}).play(5)
    changed = team.campaign.revise(word="ขอ|ง")["changed"]
    doubted = [(entry, at) for entry, at in doubted_gaps(team) if "ขอ|ง" in to_pipe(entry.label)]
    assert changed
    assert doubted
    assert all(entry.label.gaps[at] == entry.issue.suggestion[at] for entry, at in doubted)


def test_doubting_gives_a_better_model(overlooking, monkeypatch):
    with_doubts = overlooking.true_f1()
    monkeypatch.setattr(helps, "doubted", lambda labels, *_: labels)
    assert with_doubts > overlooking.true_f1() + 0.003


@pytest.mark.parametrize("part", ["training", "validation", "test"])
def test_labels_are_exported_as_they_were_given(overlooking, tmp_path, part):
    overlooking.campaign.export(tmp_path / "labels.jsonl", set=part)
    exported = read_labels([str(tmp_path / "labels.jsonl")], ReadOptions())
    assert exported
    assert {to_pipe(label) for label in exported} <= {row["segmented"] for row in overlooking.answers}


def test_no_suggestion_is_made_wrong_on_purpose(best, tmp_path):
    team = Rehearsal(tmp_path, best, {"": 0}).play(2)
    rows = jsonl(team.campaign.round(compute=INLINE)["batch"])
    model = rayal.load(team.campaign.export(tmp_path / "model.safetensors")["path"])
    assert [from_pipe(row["suggestion"]).tokens for row in rows] == model.segment_many([row["text"] for row in rows])


def test_the_accuracy_allows_for_what_was_overlooked(best):
    """The suggestions are the model's own cuts, so the labels alone flatter it."""
    gold, unseen = best
    model = rayal.train(list(gold.values())[:300], unseen[:50], replicas=1, compute=INLINE)
    cuts = [Sentence.from_tokens(model.segment(label.text)) for label in unseen]
    annotator = SimulatedAnnotator(0, seed=0, overlooks=0.3)
    rows = [{"text": cut.text, "suggestion": "".join(map(str, cut.gaps))} for cut in cuts]
    answers = annotator.answer(rows, {label.text: label for label in unseen})
    labels = [Sentence.from_tokens(answer["tokens"]) for answer in answers]
    truth, flattered, allowed_for = (
        marks.TestSet(reference, cuts, [share] * len(cuts), [share] * len(cuts)).marks(model.model).word_f1
        for reference, share in ((unseen, 0), (labels, 0), (labels, 0.3))
    )
    assert abs(allowed_for - truth) < (flattered - truth) / 3


def test_an_audit_lists_what_was_overlooked(overlooking, tmp_path):
    overlooking.campaign.audit(tmp_path / "audit.jsonl", n=100, compute=INLINE)
    rows = jsonl(tmp_path / "audit.jsonl")
    assert sum("left as suggested" in row["their_comments"] for row in rows) > 80
    assert sum(from_pipe(row["suggestion"]) != overlooking.gold[row["text"]] for row in rows) > 60


def test_every_place_shows_the_same_accuracy(pair, tmp_path):
    pair.campaign.round(compute=INLINE)
    accuracy = pair.campaign.status()["accuracy"]
    words = "word F1 {word_f1:.3f} (95% interval {low:.3f} to {high:.3f})".format(**accuracy)
    model = tmp_path / "model.safetensors"
    shown = {
        "status": cli("status", pair.campaign.url).out,
        "train": cli("train", "--campaign", pair.campaign.url, "--out", model, "--inline").out,
        "export": cli("export", pair.campaign.url, "--out", tmp_path / "other.safetensors").out,
        "report": json.dumps(pair.campaign.report(half_samples=0, compute=INLINE)["summary"]),
        "package": cli("package", model, "--name", "cut", "--format", "onnx", "--out", tmp_path).out,
        "card": (tmp_path / "cut.card.md").read_text("utf-8"),
    }
    assert [place for place, text in shown.items() if words not in text] == []


def test_no_figure_is_given_on_a_few_test_sentences(best, tmp_path):
    campaign = Rehearsal(tmp_path, best, {"": 0}).play(1).campaign
    done = cli("round", campaign.url, "--inline")
    assert "too few test sentences" in done.err
    assert "F1 0." not in done.err + done.out + cli("status", campaign.url).out
    assert (campaign.status()["word_f1"], campaign.status()["accuracy"]) == (None, None)
