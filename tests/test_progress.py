"""A long step says how far it is, wherever no bar can be drawn."""

import logging
import threading

from rayal.messages import progress


def test_the_rest_is_expected_to_go_at_the_same_pace():
    message = progress.progress_in_words("scan", 10, 40, 100)
    assert message == "scan: 10 of 40 shards done after 100 seconds. The rest should take about 5 minutes"


def test_no_time_is_promised_before_the_first_task_ends():
    assert progress.progress_in_words("train", 0, 10, 15) == "train: 0 of 10 tasks done after 15 seconds"


def test_a_step_reports_while_no_task_ends(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "rayal")
    has_spoken = threading.Event()
    monkeypatch.setattr(progress, "_FIRST_PAUSE", 0.01)
    monkeypatch.setattr(
        progress.log, "filters", [lambda record: "1 of 3" not in record.getMessage() or has_spoken.set()]
    )
    with progress.display.get()("scan", 3) as advance:
        advance()
        assert has_spoken.wait(30)
