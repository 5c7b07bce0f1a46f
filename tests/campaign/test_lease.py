"""What others see of a round that is at work, and what they do when it is stuck."""

import json
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from support import cli, wait_for

import rayal
from rayal.messages.progress import display, silent


@pytest.fixture
def team(team):
    team = team(model="perceptron")
    team.set(lease_seconds=4)
    return team


@contextmanager
def held_up(team, patience=None):
    """A round on another thread, which stands still at the start of its scan until the block ends."""
    arrived = threading.Event()
    go_on = threading.Event()

    def pause(step, total):
        if step == "scan":
            arrived.set()
            go_on.wait()
        return silent(step, total)

    def run():
        display.set(pause)
        return rayal.Campaign(team.location).round(compute=rayal.Compute(inline=True, patience=patience))["status"]

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(run)
        try:
            assert arrived.wait(300)
            yield outcome
        finally:
            go_on.set()


def lease_when(team, **facts):
    return wait_for(lambda: (lease := team.campaign.status()["lease"]) and facts.items() <= lease.items() and lease)


def test_a_healthy_holder_is_named_and_left_to_finish(team):
    began = datetime.now(UTC).replace(microsecond=0)
    with held_up(team) as holder:
        lease = lease_when(team, step="scan")
        assert (lease["host"], lease["pid"], lease["stuck"]) == (socket.gethostname(), os.getpid(), False)
        assert began <= datetime.fromisoformat(lease["since"]) <= datetime.fromisoformat(lease["progress_at"])
        text = cli("status", team.location).out
        assert all(part in text for part in (f"{os.getpid()} on {lease['host']}", lease["since"], "at step scan"))
        assert cli("round", team.location, "--inline", "--json").json["status"] == "busy"
    assert (holder.result(), team.campaign.status()["lease"]) == ("selected", None)


def test_a_stuck_holder_fails_one_round_and_loses_to_the_next(team):
    with held_up(team, patience=1) as holder:
        lease_when(team, step="scan", stuck=True)
        assert "is stuck at step scan" in cli("status", team.location).out
        cli("round", team.location, "--inline").refused(os.getpid(), "stuck at step scan", "--patience", status=1)
        assert team.round()["status"] == "selected"
    assert (holder.result(), team.campaign.status()["rounds"]) == ("busy", 1)


def test_a_slow_holder_that_nobody_has_given_up_finishes(team):
    with held_up(team, patience=1) as holder:
        lease_when(team, stuck=True)
    assert holder.result() == "selected"


def test_a_lease_of_the_first_release_is_read(team):
    (team.location / "leases").mkdir(exist_ok=True)
    old = {"machine": "elsewhere pid:[1]", "pid": 7, "nonce": "0" * 32, "until": time.time() + 600}
    (team.location / "leases/00000003").write_text(json.dumps(old))
    unknown = dict.fromkeys(["since", "step", "progress_at"])
    assert team.campaign.status()["lease"] == {"host": "elsewhere", "pid": 7, "stuck": False} | unknown
    assert "Process 7 on elsewhere is at work" in cli("status", team.location).out
    assert team.round()["status"] == "busy"
