"""What the drivers of Google's and Azure's stores say in their own ways."""

from datetime import UTC, datetime

import pytest

from rayal.storage import folders
from rayal.storage.remote import retried


def test_a_refusal_that_is_a_plain_error_is_not_tried_again():
    calls = []

    def forbidden():
        calls.append(1)
        raise OSError("Forbidden: b/bucket/o\nThe caller lacks access")

    with pytest.raises(PermissionError):
        retried(forbidden)
    assert calls == [1]


def test_a_blobs_age_is_read_from_last_modified():
    assert folders.modified({"last_modified": datetime.fromtimestamp(1e9, UTC)}) == 1e9
