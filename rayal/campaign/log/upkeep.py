"""Check a campaign's files, and remove the ones that only save time."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypedDict

from rayal.campaign.log.events import BatchEvent, Received, Revised, Selected, SetsOrdered, blobs_of
from rayal.campaign.log.store import Store
from rayal.errors import InputError, RayalError
from rayal.storage import files, folders
from rayal.storage.blobs import sha256
from rayal.storage.cache import is_intact

_DAY = 86_400
_HASH_LENGTH = 64


class VerifyResult(TypedDict):
    """How many files were checked, and a sentence for each one that is damaged."""

    ok: bool
    checked: int
    problems: list[str]


class GarbageResult(TypedDict):
    """How many files were removed, and their size."""

    removed: int
    bytes: int
    dry_run: bool


def verify(store: Store) -> VerifyResult:
    """Check the log, everything that it names, and all beside it."""
    store = Store(store.url, uses_digest=False)
    files_checked = [*_blob_problems(store), *_batch_problems(store), *_cache_problems(store)]
    problems = [problem for problem in (_problem_of(store.check_whole), *files_checked) if problem]
    store.settings()  # which raises if they cannot be read
    return VerifyResult(ok=not problems, checked=len(store.history) + len(files_checked), problems=problems)


def _problem_of(check: Callable[[], object]) -> str | None:
    try:
        check()
    except RayalError as error:
        return str(error)
    return None


def _blob_problems(store: Store) -> Iterator[str | None]:
    """Yield the problem, or None, of each blob and each delivery that the log names or that is there."""
    blob_names = {name for logged in store.history for name in blobs_of(logged.event)}
    blob_names |= {name for commit in store.log.commits if (name := commit.body.get("tally_blob"))}
    delivery_names = {name for event in store.events(Revised) for name in event.deliveries}
    delivery_names |= {name for event in store.events(Received) for name in event.raw}
    for blobs, named in ((store.blobs, blob_names), (store.deliveries_folder, delivery_names)):
        listed = {name for name in folders.listing(blobs.url) if len(name) == _HASH_LENGTH}
        for name in sorted(named | listed):
            yield _problem_of(partial(blobs.get, name))


def _batch_problems(store: Store) -> Iterator[str | None]:
    """Yield the problem, or None, of each issued file that is in batches/."""
    batches = {name: batch for batch in store.events(BatchEvent) for name in batch.files}
    for name in sorted(folders.listing(store.path("batches")).keys() & batches.keys()):
        url = store.path("batches", name)
        if sha256(files.read(url)) == batches[name].files[name]:
            yield None
        else:
            yield (
                f"{url}: this is no longer the batch as issued. If it holds answers, move it to the inbox; "
                f"{_how_to_write_again(store, batches[name])}."
            )


def _cache_problems(store: Store) -> Iterator[str | None]:
    """Yield the problem, or None, of each cached result."""
    for name in folders.listing(store.path("cache")):
        if name.startswith("."):
            continue
        url = store.path("cache", name)
        try:
            is_damaged = not is_intact(files.read(url))
        except InputError:  # collected meanwhile
            is_damaged = False
        yield f"{url}: this intermediate result is damaged. Delete it; nothing is lost." if is_damaged else None


def _how_to_write_again(store: Store, batch: BatchEvent) -> str:
    if isinstance(batch, Selected):
        return f"`rayal export --batch {batch.round}` writes it again"
    if batch in list(store.events(SetsOrdered))[-1:]:
        return "`rayal export --batch 0` writes it again"
    return "`rayal export --set pending` writes the rows that are still out"


def collect_garbage(store: Store, days: float, dry_run: bool) -> GarbageResult:
    """Remove old cached results, and the temporary files of writers killed over a day ago. Never a blob."""
    if not days >= 0:
        raise InputError("--older-than must be a number of days, 0 or more.")
    now = time.time()
    removed = size = 0
    for folder in ("", "cache", "blobs", "deliveries", "log", "leases", "batches", "rejects", "spool", "links"):
        for name, info in folders.listing(store.path(folder)).items():
            age = (now - folders.modified(info)) / _DAY
            is_temporary = name.startswith(".") and name.endswith(".tmp")
            least_age = max(days, 1) if is_temporary else days
            if (is_temporary or folder == "cache") and age >= least_age:
                removed += 1
                size += info["size"]
                if not dry_run:
                    files.remove(files.join(store.path(folder), name))
    return {"removed": removed, "bytes": size, "dry_run": dry_run}
