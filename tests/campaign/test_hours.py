"""Hours and corrections, for each person and each arm."""

from itertools import accumulate

import pytest
from annotators import EXPERIMENT, Team
from support import INLINE, cli

from rayal.campaign.curves.arm_effort import effort_of
from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.effort import rows_of
from rayal.campaign.labels.entry import Entry, Issue
from rayal.stats.cost import PAUSE, CostModel


def entry(suggestion, *answers, stretch=None):
    return Entry("abcde", answers=list(answers), issues=[Issue("b", 1, suggestion, 0, "original", stretch=stretch)])


def answer(gaps, voter="a", **more):
    return Answer(gaps and bytes(gaps), voter, 0, 1, **more)


@pytest.mark.parametrize(
    ("suggestion", "gaps", "stretch", "expected"),
    [
        (b"\1\0\0\1", [1, 1, 0, 0], None, 2),
        (None, [1, 1, 0, 1], None, 3),
        (b"\1\0\0\1", [2, 0, 0, 1], None, 1),
        (b"\1\0\0\1", [2, 1, 0, 2], (1, 4), 1),
        (b"\1\0\0\1", None, None, 0),
    ],
)
def test_a_correction_is_an_asked_gap_that_differs_from_the_suggestion(suggestion, gaps, stretch, expected):
    assert [row.corrections for row in rows_of(entry(suggestion, answer(gaps), stretch=stretch))] == [expected]


def test_a_second_answer_replaces_the_time_of_the_first_and_a_ruling_is_no_row():
    answers = answer([0] * 4, seconds=5), answer([1] * 4, seconds=8), answer([1] * 4), answer([0] * 4, LEAD)
    assert [(row.seconds, row.corrections) for row in rows_of(entry(None, *answers))] == [(8, 4)]


def test_a_long_pause_is_cut_short_when_the_arms_are_compared():
    paused = entry(None, answer([0] * 4, seconds=86_400))
    assert 3600 * effort_of([paused], CostModel()).hours == pytest.approx(PAUSE * CostModel().seconds(1, 5, 0))


def changes(row):
    answered, suggested = ({*accumulate(map(len, row[key].split("|")))} for key in ("segmented", "suggestion"))
    return len(answered ^ suggested)


def seconds(row):
    return 5 + 0.3 * len(row["text"]) + 2 * changes(row)


@pytest.fixture(scope="module")
def timed(data, gold, tmp_path_factory):
    """In this campaign a's rows are timed, and b works as fast but is not timed."""
    folder = tmp_path_factory.mktemp("hours")
    team = Team(folder / "campaign", data, gold, folder, EXPERIMENT | {"n": 40, "budget": 80, "half_samples": 0})
    rows = team.answered(team.rows())
    rows_by_person = {"a": rows[:50], "b": rows[50:]}
    team.deliver([row | {"annotator": "a", "seconds": seconds(row)} for row in rows_by_person["a"]])
    team.deliver([row | {"annotator": "b"} for row in rows_by_person["b"]])
    team.round()
    return team, rows_by_person


def test_each_person_has_their_corrections_and_their_share_timed(timed):
    team, rows_by_person = timed
    figures = {
        name: (person["corrections"], person["timed"])
        for name, person in team.campaign.annotators()["annotators"].items()
    }
    assert figures == {
        "a": (sum(map(changes, rows_by_person["a"])), 1),
        "b": (sum(map(changes, rows_by_person["b"])), 0),
    }


def test_untimed_rows_are_filled_in_from_the_timed_ones(timed):
    team, rows_by_person = timed
    seconds_by_person = {
        name: 3600 * person["hours"] for name, person in team.campaign.annotators()["annotators"].items()
    }
    assert seconds_by_person == pytest.approx(
        {name: sum(map(seconds, rows)) for name, rows in rows_by_person.items()}, rel=0.005
    )


@pytest.mark.parametrize("command", ["status", "annotators"])
def test_the_terminal_says_that_hours_are_estimated(timed, command):
    assert "estimated from" in cli(command, timed[0].location).out


@pytest.mark.parametrize("arm", ["active", "passive"])
def test_an_arms_status_and_curve_have_the_effort_of_its_own_rows(timed, arm):
    team, rows_by_person = timed
    labels = team.labels(arm=arm, set="training")
    rows = [row for row in rows_by_person["a"] + rows_by_person["b"] if row["text"] in labels]
    points = [point for point in team.campaign.report(compute=INLINE)["series"][0]["points"] if point["arm"] == arm]
    assert (points[0]["corrections"], points[0]["hours"]) == (0, 0)
    for effort in (points[1], team.campaign.status()["arms"][arm]["effort"]):
        assert effort["corrections"] == sum(map(changes, rows))
        assert 3600 * effort["hours"] == pytest.approx(sum(map(seconds, rows)), rel=0.005)
