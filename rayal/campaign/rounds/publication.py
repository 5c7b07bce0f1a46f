"""How a batch reaches its annotators: it is committed under the lease, and only then are its files written.

A `Published` event records that they were. So a run that is killed in between leaves the next run to write them, and
files that the lead has since moved away are never written again.
"""

from collections.abc import Callable
from typing import TypeVar

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.log.events import BatchEvent, Published
from rayal.campaign.log.lease import Lease, leased
from rayal.campaign.log.store import Store
from rayal.storage import files

B = TypeVar("B", bound=BatchEvent)


class BusyError(Exception):
    """Another process holds the lease, or changed the campaign first."""


def issue_batch(store: Store, kind: type[B], lease_seconds: float, commit: Callable[[Lease], object]) -> B | None:
    """Publish the batch of this kind that `commit` commits, or the one that a killed run left unpublished.

    Return None if `commit` found nothing to issue.
    """
    with leased(store.path("leases"), lease_seconds) as lease:
        if lease is None:
            raise BusyError
        store.refresh()
        if not unpublished(store, kind):
            commit(lease)
        batch = unpublished(store, kind)
        if batch is None:
            return None
        if not lease.is_held() or not publish(store, batch):
            raise BusyError
    return batch


def publish(store: Store, batch: BatchEvent) -> bool:
    """Write the batch's files, and record that. Return False if another process recorded it first."""
    for name, blob in batch.files.items():
        if not files.exists(store.path("batches", name)):  # one that is there may hold an annotator's work
            files.write(store.path("batches", name), store.blobs.get(blob))

    def decide() -> Published | None:
        is_published = any(event.batch == batch.name for event in store.events(Published))
        return None if is_published else Published(batch=batch.name)

    return store.commit(decide) is not None


def unpublished(store: Store, kind: type[B]) -> B | None:
    """Return the first batch of this kind that is committed, but whose files may not have been written."""
    published = {event.batch for event in store.events(Published)}
    return next((batch for batch in store.events(kind) if batch.files and batch.name not in published), None)


def batch_url(store: Store, batch: BatchEvent) -> str:
    """Return the URL of the file that holds the whole batch."""
    return store.path("batches", list(batch.files)[-1])


def share_name(whole: str, person: str) -> str:
    """Return the name of one person's share of the batch in the file `whole`."""
    stem, _, ending = whole.partition(".")
    return f"{stem}-{voter_of(person)}.{ending}"


def share_urls(store: Store, batch: BatchEvent, people: list[str]) -> dict[str, str]:
    """Return each person's file of the batch, for those who have one."""
    names = {person: share_name(list(batch.files)[-1], person) for person in people}
    return {person: store.path("batches", name) for person, name in names.items() if name in batch.files}
