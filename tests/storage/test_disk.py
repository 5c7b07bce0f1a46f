"""Mounts that lack hard links, or that report a failure after they succeed."""

import errno
import fcntl
import os
import stat

import pytest
from support import cli, jsonl

from rayal.errors import RayalError
from rayal.storage import files


def fail(monkeypatch, call, code, succeeding=False):
    real = getattr(os, call)

    def failing(*args):
        if succeeding:
            real(*args)
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, call, failing)


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOTSUP, errno.ENOSYS])
def test_a_campaign_is_refused_where_there_are_no_hard_links(code, data, tmp_path, monkeypatch):
    fail(monkeypatch, "link", code)
    cli("init", tmp_path / "usb", "--pool", data / "pool.parquet", "-n", 5).refused("usb: ", "no hard links", "NFS")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_batch_is_written_where_there_are_no_hard_links(data, tmp_path, monkeypatch):
    fail(monkeypatch, "link", errno.EPERM)
    select = ("select", "--pool", data / "pool.parquet", "--strategy", "random", "-n", 5, "--inline")
    assert cli(*select, "--out", tmp_path / "1.jsonl").status == 0
    assert len(jsonl(tmp_path / "1.jsonl")) == 5
    cli(*select, "--out", tmp_path / "1.jsonl").refused("already exists")


@pytest.mark.parametrize(
    ("call", "code"), [("link", errno.EEXIST), ("link", errno.EIO), ("link", errno.EPERM), ("replace", errno.ENOENT)]
)
def test_a_write_that_reports_failure_after_succeeding_is_read_back(call, code, tmp_path, monkeypatch):
    fail(monkeypatch, call, code, succeeding=True)
    files.write(str(tmp_path / "entry"), b"ours", overwrite=call == "replace")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"entry": b"ours"}


@pytest.mark.parametrize("theirs", [b"theirs", b"ours"])
def test_a_rivals_file_is_never_taken_for_ours(theirs, tmp_path, monkeypatch):
    (tmp_path / "entry").write_bytes(theirs)
    fail(monkeypatch, "link", errno.EIO)
    with pytest.raises(FileExistsError):
        files.write(str(tmp_path / "entry"), b"ours", overwrite=False)


def test_a_link_that_really_failed_is_reported(tmp_path, monkeypatch):
    fail(monkeypatch, "link", errno.EIO)
    with pytest.raises(RayalError, match="Input/output error"):
        files.write(str(tmp_path / "entry"), b"ours", overwrite=False)
    assert not list(tmp_path.iterdir())


def test_a_round_is_committed_once_when_every_link_reports_failure(data, tmp_path, monkeypatch):
    def commits_of(campaign):
        assert cli("init", campaign, "--pool", data / "pool.parquet", "-n", 5).status == 0
        assert cli("round", campaign, "--inline", "--json").json["status"] == "selected"
        return sorted(os.listdir(campaign / "log"))

    expected = commits_of(tmp_path / "local")
    fail(monkeypatch, "link", errno.EEXIST, succeeding=True)
    assert commits_of(tmp_path / "nfs") == expected


def test_a_mount_that_cannot_sync_a_folder_is_written_to(tmp_path, monkeypatch):
    def sync_files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))

    monkeypatch.setattr(os, "fsync", sync_files_only)
    files.write(str(tmp_path / "entry"), b"ours")
    assert (tmp_path / "entry").read_bytes() == b"ours"


@pytest.mark.parametrize(("refusal", "plain_syncs"), [(None, 0), (errno.ENOTSUP, 2)])
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, refusal, plain_syncs):
    calls = []

    def control(_descriptor, command):
        calls.append(command)
        if refusal:
            raise OSError(refusal, os.strerror(refusal))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _descriptor: calls.append("plain"))
    files.write(str(tmp_path / "entry"), b"ours")
    assert (calls.count("full"), calls.count("plain")) == (2, plain_syncs)
