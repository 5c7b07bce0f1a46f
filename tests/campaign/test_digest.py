"""The digest, by which a campaign on an object store makes few requests."""

import logging

import pytest

import rayal
from rayal.storage import files


@pytest.fixture
def waiting(team, bucket):
    """The URL of a campaign that has had two batches back, and has just issued a third."""
    remote = team(f"{bucket}/campaign")
    remote.play(2)
    remote.rows()
    return remote.location


def test_a_round_that_only_waits_makes_few_requests(waiting, caplog):
    caplog.set_level(logging.INFO, logger="werkzeug")
    assert rayal.Campaign(waiting).round()["status"] == "waiting"
    requests = [record for record in caplog.records if record.name == "werkzeug"]
    assert 0 < len(requests) <= 15


def test_a_damaged_digest_changes_nothing(waiting):
    before = rayal.Campaign(waiting).status()
    files.write(f"{waiting}/digest", files.read(f"{waiting}/digest")[:-40])
    assert rayal.Campaign(waiting).status() == before
