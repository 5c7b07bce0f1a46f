"""Commit a batch under the lease, then put its files where annotators get them, once."""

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

    None means that `commit` found nothing to issue.
    """
    with leased(store.path("leases"), lease_seconds) as lease:
        if lease is None:
            raise BusyError
        store.refresh()
        if not unpublished(store, kind):
            commit(lease)
        if (batch := unpublished(store, kind)) is None:
            return None
        if not lease.is_held() or not publish(store, batch):
            raise BusyError
    return batch


def publish(store: Store, batch: BatchEvent) -> bool:
    """Write the batch's files. False means that a rival recorded that first."""
    for name, blob in batch.files.items():
        if not files.exists(store.path("batches", name)):  # one that is there may hold an annotator's work
            files.write(store.path("batches", name), store.blobs.get(blob))
    return bool(store.commit(lambda: None if _is_published(store, batch) else Published(batch=batch.name)))


def unpublished(store: Store, kind: type[B]) -> B | None:
    """The first batch of this kind that is committed, but whose files may not have been written."""
    published = {event.batch for event in store.events(Published)}
    return next((batch for batch in store.events(kind) if batch.files and batch.name not in published), None)


def _is_published(store: Store, batch: BatchEvent) -> bool:
    return any(event.batch == batch.name for event in store.events(Published))


def batch_url(store: Store, batch: BatchEvent) -> str:
    """The file that holds the whole batch."""
    return store.path("batches", list(batch.files)[-1])


def share_name(whole: str, person: str) -> str:
    """The name of one person's share of the batch in the file `whole`."""
    stem, _, ending = whole.partition(".")
    return f"{stem}-{voter_of(person)}.{ending}"


def share_urls(store: Store, batch: BatchEvent, people: list[str]) -> dict[str, str]:
    """Each person's file of the batch, for those who have one."""
    names = {person: share_name(list(batch.files)[-1], person) for person in people}
    return {person: store.path("batches", name) for person, name in names.items() if name in batch.files}
