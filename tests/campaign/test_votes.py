"""From a sentence's answers to its label, under today's rule and under that of format version 1."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rayal.campaign.labels import decisions, updates
from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import gaps_from_text, gaps_to_text
from rayal.campaign.labels.votes import winner_of
from rayal.campaign.log import migration
from rayal.campaign.log.commits import Commit
from rayal.campaign.log.events import Revised
from rayal.text.ids import sentence_id

ID = sentence_id("abcd")


def label(*answers):
    winner = winner_of([Answer(gaps_from_text(gaps), voter, 0, 0) for voter, gaps in answers])
    return winner and gaps_to_text(winner.gaps)


@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "c"]), st.text("01?", min_size=3, max_size=3)), min_size=1))
def test_each_gap_goes_to_the_majority_of_the_latest_answers(answers):
    gaps = zip(*dict(answers).values(), strict=True)
    assert label(*answers) == "".join("?" if g.count("0") == g.count("1") else max("01", key=g.count) for g in gaps)


def test_a_skip_takes_back_no_label():
    assert label(("a", "101"), ("a", None), ("b", None)) == "101"


def test_a_ruling_beats_any_vote_at_the_gaps_that_it_knows():
    assert label(("a", "111"), (LEAD, "0?0"), ("b", "111"), ("c", "111")) == "010"


def version_1(*answers):
    """A ledger of one sentence, whose answers were stored in format version 1, and what converted them."""
    ledger = Ledger()
    blobs = {"labels": [{"id": ID, "gaps": "111"}]}
    converter = migration.Converter(ledger, blobs.get)
    row = {"text": "abcd", "suggestion": None, "domain": None, "arms": ["active"], "issued": True}
    updates.add_round(ledger, 1, [row])
    for time, (voter, gaps) in enumerate(answers):
        delivery = {"name": voter, "sha256": gaps, "stamp": None, "error": None, "counts": {"rejected": 0}}
        stored = delivery | {"type": "delivered", "answers_blob": "answers", "rejects_blob": None}
        event = migration.event_of(Commit(1, 1, "", {"event": stored}), list)
        blobs["answers"] = [{"id": ID, "gaps": gaps, "voter": voter}]
        converter.replayed(event, time, version=1)
    return ledger, converter


def label_in(ledger):
    return gaps_to_text(ledger.bought[ID].label.gaps)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        pytest.param([("a", "100"), ("b", "001")], "001", id="a tie goes to the latest"),
        pytest.param([("a", "110"), ("b", "011"), ("c", "101")], "101", id="whole sentences are counted"),
        pytest.param([("A", "100"), ("a", "100"), ("b", "001")], "100", id="names have case"),
        pytest.param([("file x", "100"), ("file y", "100"), ("file z", "001")], "100", id="each unsigned file votes"),
        pytest.param([("a", "100"), ("b", "100"), ("a", "001")], "001", id="a person's latest answer counts"),
    ],
)
def test_version_1_answers_keep_their_labels(answers, expected):
    ledger, _ = version_1(*answers)
    assert label_in(ledger) == expected


def test_a_version_1_revision_beats_the_votes_until_it_is_undone():
    ledger, converter = version_1(("a", "100"), ("b", "001"))
    revision = Revised(guideline="original", deliveries=[], labels_blob="labels", changed=1)
    converter.replayed(revision, 2, version=1)
    revised = label_in(ledger)
    decisions.undo_revision(ledger, 1)
    assert (revised, label_in(ledger)) == ("111", "001")


def test_a_later_answer_brings_its_sentence_under_todays_rule():
    ledger, _ = version_1(("A", "100"), ("a", "100"))
    updates.add_answers(ledger, [{"id": ID, "gaps": "101", "voter": "b"}], 0)
    assert label_in(ledger) == "10?"


def test_a_later_answer_is_counted_with_all_the_version_1_answers():
    ledger, _ = version_1(("a", "100"), ("b", "001"))
    updates.add_answers(ledger, [{"id": ID, "gaps": "100", "voter": "c"}], 2)
    assert label_in(ledger) == "100"


@pytest.mark.parametrize(("cuts", "expected"), [(["100", "100", "001"], "100"), (["100", "001"], "001")])
def test_a_sentence_that_is_given_twice_takes_its_commonest_label_or_else_its_last(cuts, expected):
    ledger = Ledger()
    updates.add_set(ledger, "seed", [{"text": "abcd", "gaps": gaps, "domain": None} for gaps in cuts], 0)
    assert gaps_to_text(ledger.parts["seed"][ID].label.gaps) == expected
