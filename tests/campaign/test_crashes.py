"""Campaigns under SIGKILL, SIGSTOP, rivals, full disks and damage."""

import errno
import itertools
import json
import os
import random
import shutil
import signal
import time
from unittest import mock

import pytest
from annotators import EXPERIMENT, texts
from killing import exit_status, forked
from support import INLINE, cli, finished, jsonl, spawn, wait_for, write_jsonl

import rayal

STATUSES = ["selected", "waiting", "busy"]
SMALL = {"model": "perceptron"}
CAMPAIGNS = {
    "small": SMALL,
    "default model": {},
    "two arms": EXPERIMENT,
    "team": SMALL | {"team": ["a", "b"], "checks": 0},
}


def run_round(folder):
    """Gives the place of the round's status in `STATUSES`, which a child process can return."""
    return STATUSES.index(rayal.Campaign(folder).round(compute=INLINE)["status"])


@pytest.fixture
def due(team, tmp_path, request):
    """A campaign whose second round is due, and the batch that an undisturbed run gives."""
    team = team(**CAMPAIGNS[getattr(request, "param", "small")])
    rows = team.rows()
    write_jsonl(team.location / "inbox/answers.jsonl", team.answered(rows))
    shutil.copytree(team.location, tmp_path / "undisturbed")
    batch = rayal.Campaign(tmp_path / "undisturbed").round(compute=INLINE)["batch"]
    return team, rows, jsonl(batch)


def copy_of(team):
    shutil.rmtree(team.scratch / "copy", ignore_errors=True)
    return shutil.copytree(team.location, team.scratch / "copy")


def check_recovery(folder, rows, expected):
    cached = {path: path.stat().st_mtime_ns for path in folder.glob("cache/[!.]*")}
    if (folder / "batches/round-0002.jsonl").exists():
        assert rayal.Campaign(folder).status()["rounds"] == 2
    result = rayal.Campaign(folder).round(compute=INLINE)
    assert (result["round"], result["labelled"], jsonl(result["batch"])) == (2, len(texts(rows)), expected)
    # A round removes the results that it has no more use for. What it keeps, it did not work out again.
    kept = {path: path.stat().st_mtime_ns for path in cached if path.exists()}
    assert kept
    assert kept.items() <= cached.items()
    assert rayal.Campaign(folder).verify()["ok"]


@pytest.mark.parametrize(
    "due", [pytest.param(name, marks=() if name == "small" else pytest.mark.long) for name in CAMPAIGNS], indirect=True
)
def test_sigkill_at_every_write_of_round(due):
    team, rows, expected = due
    for write in itertools.count(1):
        folder = copy_of(team)
        status = exit_status(forked(lambda folder=folder: run_round(folder), write))
        check_recovery(folder, rows, expected)
        if status != -signal.SIGKILL:
            break
    assert (status, write > 30) == (0, True)


def test_sigkill_at_every_write_of_ingest(due):
    team, rows, _ = due
    delivery = team.file([*team.answered(rows), {"segmented": "ไม่|รู้จัก"}])
    for write in itertools.count(1):
        folder = copy_of(team)
        status = exit_status(forked(lambda folder=folder: rayal.Campaign(folder).ingest(delivery)["rejected"], write))
        result = rayal.Campaign(folder).ingest(delivery)
        assert {result["accepted"], result["unchanged"]} == {0, len(rows)}
        assert rayal.Campaign(folder).verify()["ok"]
        if status != -signal.SIGKILL:
            break
    assert (status, write > 8) == (1, True)


@pytest.mark.parametrize("moments", [2, pytest.param(100, marks=pytest.mark.long)])
def test_sigkill_at_random_moments_on_ray(due, moments):
    team, rows, expected = due
    started = time.monotonic()
    assert finished(spawn("round", copy_of(team), "--cpus", 1)).status == 0
    seconds = time.monotonic() - started
    dice = random.Random(0)
    for _ in range(moments):
        folder = copy_of(team)
        process = spawn("round", folder, "--cpus", 1)
        time.sleep(dice.uniform(0, seconds))
        process.kill()
        finished(process)
        check_recovery(folder, rows, expected)


def test_eight_rounds_at_once_issue_one_batch(due):
    team, rows, expected = due
    rivals = [spawn("round", team.location, "--inline", "--json") for _ in range(8)]
    statuses = [finished(rival).json["status"] for rival in rivals]
    assert statuses.count("selected") == 1
    assert set(statuses) <= {"selected", "busy", "waiting"}
    check_recovery(team.location, rows, expected)


def some_writes_or_all(stride):
    """The quick suite tries every so many writes of one campaign, and the long suite every write of two."""
    cases = [("small", stride), *(pytest.param(name, 1, marks=pytest.mark.long) for name in ("small", "two arms"))]
    return pytest.mark.parametrize(("due", "stride"), cases, indirect=["due"])


@some_writes_or_all(5)
def test_a_holder_paused_at_any_write_issues_nothing_once_replaced(due, stride):
    team, rows, expected = due
    for write in itertools.count(1 if stride == 1 else 7, stride):
        folder = copy_of(team)
        sleeper = forked(lambda folder=folder: run_round(folder), write, signal.SIGSTOP)
        if not os.WIFSTOPPED(os.waitpid(sleeper, os.WUNTRACED)[1]):
            break
        outcomes = [run_round(folder)]
        os.kill(sleeper, signal.SIGCONT)
        assert sorted([*outcomes, exit_status(sleeper)]) in ([0, 1], [0, 2])
        check_recovery(folder, rows, expected)
    assert write > 30


def test_a_silent_holder_on_another_machine_blocks_only_for_a_while(due):
    team, *_ = due
    lease = team.location / "leases/00000099"
    lease.write_text(json.dumps({"machine": "elsewhere", "pid": 1, "until": time.time() + 600}))
    assert team.round()["status"] == "busy"
    lease.write_text(json.dumps({"machine": "elsewhere", "pid": 1, "until": time.time() - 1}))
    assert team.round()["status"] == "selected"


def test_ingest_and_gc_during_a_round(team):
    team = team(n=40, min_returned=0.5)
    rows = team.answered(team.rows())
    team.deliver(rows[:30])
    team.campaign.gc(older_than=0)
    working = forked(lambda: run_round(team.location), 9, signal.SIGSTOP)
    wait_for(lambda: os.WIFSTOPPED(os.waitpid(working, os.WUNTRACED)[1]))
    late = [
        forked(
            lambda row=row: team.campaign.ingest(write_jsonl(team.scratch / f"{row['id']}.jsonl", [row]))["accepted"]
        )
        for row in rows[30:]
    ]
    assert team.campaign.gc(older_than=0)["removed"] > 0
    assert {exit_status(pid) for pid in late} == {1}
    os.kill(working, signal.SIGCONT)
    assert exit_status(working) == 0
    assert team.labels().keys() == texts(rows)
    assert team.campaign.verify()["ok"]


def syncs_in_a_round(team, monkeypatch):
    with monkeypatch.context() as patch:
        sync = mock.Mock(wraps=os.fsync)
        patch.setattr(os, "fsync", sync)
        run_round(copy_of(team))
    return sync.call_count


@some_writes_or_all(6)
def test_a_full_disk_at_any_write_damages_nothing(due, stride, monkeypatch):
    team, rows, expected = due
    for write in range(1, syncs_in_a_round(team, monkeypatch) + 1, stride):
        folder = copy_of(team)
        count = itertools.count(1)
        sync = os.fsync

        def fill_up(file, count=count, sync=sync, write=write):
            if next(count) >= write:
                raise OSError(errno.ENOSPC, "No space left on device")
            sync(file)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fill_up)
            outcome = cli("round", folder, "--inline")
        if outcome.status == 0:  # only the notes that follow a published batch may be lost
            assert (folder / "batches/round-0002.jsonl").exists()
        else:
            outcome.refused("disk is full", status=1)
        assert not list(folder.rglob("*.tmp"))
        check_recovery(folder, rows, expected)


@pytest.mark.parametrize(
    ("spoil", "words", "status"),
    [
        (lambda log: log[-1].write_bytes(log[-1].read_bytes()[:50]), ["00000003.json", "truncated"], 1),
        (lambda log: log[1].write_bytes(log[1].read_bytes().replace(b'"round": 1', b'"round": 2')), ["damaged"], 1),
        (lambda log: log[1].unlink(), ["00000002.json", "missing"], 1),
        (lambda log: [entry.unlink() for entry in log[1:]], ["round-0001", "gone"], 1),
        (lambda log: log[-1].write_text('{"version": 99}'), ["version 99", "Upgrade"], 2),
    ],
)
def test_a_damaged_or_newer_log_is_refused(team, spoil, words, status):
    team = team()
    team.round()
    spoil(sorted((team.location / "log").iterdir()))

    def contents():
        return {p: p.read_bytes() for p in team.location.rglob("*") if p.is_file() and p.parent.name != "leases"}

    before = contents()
    cli("round", team.location, "--inline").refused(*words, status=status)
    assert contents() == before


def test_verify_finds_any_changed_byte_and_gc_keeps_what_matters(team):
    team = team()
    team.play()
    stored = [path for name in ("blobs", "deliveries", "cache", "batches") for path in (team.location / name).iterdir()]
    for path in stored:
        original = path.read_bytes()
        path.write_bytes(original[:-1] + bytes([original[-1] ^ 1]))
        outcome = cli("verify", team.location)
        assert (outcome.status, path.name in outcome.out) == (1, True)
        path.write_bytes(original)
    assert team.campaign.gc()["removed"] == 0
    team.campaign.gc(older_than=0)
    assert [path for path in stored if not path.exists()] == [path for path in stored if path.parent.name == "cache"]
    assert team.round()["status"] == "selected"
