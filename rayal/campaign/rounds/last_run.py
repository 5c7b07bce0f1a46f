"""A note of the round that is at work or has failed, so that `status` can say so. It is no part of the log."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from rayal.campaign.log.store import Store
from rayal.errors import RayalError, brief
from rayal.storage import files

_PLACE = ("leases", "last-round.json")


@contextmanager
def noting_failure(store: Store) -> Iterator[None]:
    """Keep the cause if the round fails."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, RayalError) else f"{type(error).__name__}: {brief(error)}."
        _write(store, cause)
        raise


def note_start(store: Store) -> None:
    """Leave a note with no cause. If it stays, the round is still running or was killed."""
    _write(store, None)


def note_success(store: Store) -> None:
    """Remove the note."""
    with suppress(RayalError):  # there is usually no note
        files.read(store.path(*_PLACE))
        files.remove(store.path(*_PLACE))


def last_run(store: Store) -> tuple[str, str | None] | None:
    """Return the time of the last round and the cause of its failure, unless it succeeded."""
    try:
        note = json.loads(files.read(store.path(*_PLACE)))
        return datetime.fromtimestamp(note["time"], UTC).strftime("%Y-%m-%d %H:%M UTC"), note["error"]
    except (RayalError, ValueError, KeyError, TypeError):
        return None


def last_run_warning(store: Store, is_leased: bool) -> str | None:
    """Return a warning if the last round failed or was killed. While the lease is held, it is still running."""
    if (note := last_run(store)) is None:
        return None
    when, error = note
    if error:
        return f"The last round failed, at {when}: {error}"
    if is_leased:
        return None
    return f"The last round, which began at {when}, was stopped before it ended. Run `rayal round` again."


def _write(store: Store, error: str | None) -> None:
    with suppress(RayalError):  # the disk may be what failed
        files.write(store.path(*_PLACE), json.dumps({"time": time.time(), "error": error}).encode())
