"""Work is paid at the price at which it was issued."""

import pytest


def pay_of(team):
    return {name: person["pay"] for name, person in team.campaign.annotators()["annotators"].items()}


@pytest.fixture
def undone(team):
    """The team, the rows of its first batch at a price of 1, and those of a redo batch at 5, which was undone."""
    team = team(team=["a", "b"], overlap=0, checks=0, price_per_sentence=1)
    first = team.play()
    team.set(price_per_sentence=5)
    redo = team.rows(team.campaign.retract(annotator="b")["batch"])
    team.campaign.undo()
    return team, first, redo


def test_an_undone_redo_batch_is_neither_waited_for_nor_charged(undone):
    team, first, _ = undone
    status = team.campaign.status()
    assert (status["outstanding"]["sentences"], status["spent"]["money"]) == (0, len(first))


def test_a_late_answer_to_an_undone_redo_batch_is_paid_at_its_price(undone):
    team, first, redo = undone
    team.deliver(team.answered(redo))
    assert pay_of(team) == {"a": len(first) - len(redo) + 5 * len(redo), "b": len(redo)}


def test_unpriced_work_keeps_the_first_price(team):
    team = team(team=["a"], checks=0)
    rows = team.play()
    team.set(price_per_sentence=2)
    assert pay_of(team) == {"a": 2 * len(rows)}
    team.set(price_per_sentence=5)
    assert pay_of(team) == {"a": 2 * len(rows)}
    later = team.play()
    assert pay_of(team) == {"a": 2 * len(rows) + 5 * len(later)}
