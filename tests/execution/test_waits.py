"""The limits of a wait and of retries, on a clock that the tests move."""

from types import SimpleNamespace

import pytest
from ray.exceptions import OutOfMemoryError, TaskCancelledError, WorkerCrashedError

from rayal import RayalError
from rayal.execution import waits
from rayal.execution.tasks import Losses
from rayal.execution.waits import Stall, results_of

IDLE = Stall("a node", "Add one")
SLOW = Stall("a task", "Raise --patience", may_be_working=True)
MINUTE, HOUR = 60, 3600


@pytest.fixture
def play(monkeypatch, caplog):
    """Gives the results among some news, in which a number stands for the seconds that pass."""
    caplog.set_level("INFO", "rayal")
    now = [0]
    monkeypatch.setattr(waits, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def reports(script):
        for news in script:
            if isinstance(news, int):
                now[0] += news
            else:
                yield news

    return lambda *script, patience=None: list(results_of(reports(script), patience))


@pytest.mark.parametrize(("stall", "quiet", "limit"), [(IDLE, 15, "20 minutes"), (SLOW, 3 * HOUR, "6 hours")])
def test_a_wait_says_once_what_it_is_for_and_how_long(play, caplog, stall, quiet, limit):
    play(quiet - 1, stall)
    assert caplog.messages == []
    play(quiet, stall, 20, stall)
    assert caplog.messages == [f"Waiting up to {limit} (--patience) for {stall.awaited}"]


@pytest.mark.parametrize(
    ("stall", "patience", "limit"), [(IDLE, None, 20 * MINUTE), (SLOW, None, 6 * HOUR), (SLOW, 9, 9)]
)
def test_a_wait_ends_at_its_limit(play, stall, patience, limit):
    play(limit - 1, stall, patience=patience)
    with pytest.raises(RayalError, match=f"Gave up after waiting .* for {stall.awaited}. {stall.remedy}"):
        play(limit - 1, stall, 1, stall, patience=patience)


def test_each_result_renews_the_patience(play):
    assert len(play(*[5 * HOUR, SLOW, (0, "done")] * 3)) == 3


def test_workers_that_leave_during_a_long_task_get_their_own_time_to_come_back(play):
    assert play(5 * HOUR, SLOW, IDLE, 19 * MINUTE, IDLE, SLOW, 5 * HOUR, SLOW, (0, "done")) == [(0, "done")]


def test_a_slow_task_may_be_given_all_the_time_it_needs(play):
    assert play(1000 * HOUR, SLOW, (0, "done"), patience=float("inf")) == [(0, "done")]


def test_memory_kills_thin_the_tasks_out_before_they_count():
    losses = Losses("scan")
    at_once = 64
    tried = []
    with pytest.raises(RayalError, match="out of memory 3 times"):  # noqa: PT012
        while True:
            tried.append(at_once)
            losses.note(0, OutOfMemoryError("killed"), at_once)
            at_once = losses.room
    assert tried == [64, 32, 16, 8, 4, 2, 1, 1, 1]


def test_each_task_may_lose_its_worker_ten_times():
    losses = Losses("scan")
    for index in [0, 1] * 10:
        losses.note(index, WorkerCrashedError(), 2)
    with pytest.raises(RayalError, match="lost its worker 11 times"):
        losses.note(0, WorkerCrashedError(), 2)


def test_a_task_that_someone_cancelled_does_not_run_again():
    with pytest.raises(RayalError, match="lost a task for good"):
        Losses("scan").note(0, TaskCancelledError(), 2)
