"""Commit a batch under the lease, then put its files where annotators get them, once."""

from collections.abc import Callable
from typing import TypeVar

from rayal.campaign.log.events import Published, Requeued, Selected
from rayal.campaign.log.lease import Lease, leased
from rayal.campaign.log.store import Store
from rayal.storage import files

B = TypeVar("B", Selected, Requeued)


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
        if not lease.is_held():
            raise BusyError
        for name, blob in batch.files.items():
            if not files.exists(store.path("batches", name)):  # one that is there may hold an annotator's work
                files.write(store.path("batches", name), store.blobs.get(blob))
        if not store.commit(lambda: batch.published if unpublished(store, kind) else None):
            raise BusyError
    return batch


def unpublished(store: Store, kind: type[B]) -> B | None:
    """The first batch of this kind that is committed, but whose files may not have been written."""
    published = set(store.events(Published))
    return next((batch for batch in store.events(kind) if batch.published not in published), None)


def batch_url(store: Store, batch: Selected | Requeued) -> str:
    return store.path("batches", list(batch.files)[-1])
