"""Check a campaign's files, and remove the ones that only save time."""

import time
from typing import TypedDict

from rayal.campaign.log.events import BatchEvent, Received, Revised, Selected, SetsOrdered, blobs_of
from rayal.campaign.log.store import Store
from rayal.errors import InputError, RayalError
from rayal.storage import files, folders
from rayal.storage.blobs import sha256
from rayal.storage.cache import is_intact

_DAY = 86_400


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
    problems, checked = list[str](), len(store.history)
    revisions = {name for event in store.events(Revised) for name in event.deliveries}
    received = {name for event in store.events(Received) for name in event.raw}
    try:
        store.check_whole()
    except RayalError as error:
        problems.append(str(error))
    tallies = {name for commit in store.log.commits if (name := commit.body.get("tally_blob"))}
    wanted = (
        (store.blobs, {name for logged in store.history for name in blobs_of(logged.event)} | tallies),
        (store.deliveries_folder, revisions | received),
    )
    for blobs, names in wanted:
        for name in sorted(names | {name for name in folders.listing(blobs.url) if len(name) == 64}):
            checked += 1
            try:
                blobs.get(name)
            except RayalError as error:
                problems.append(str(error))
    batches = {name: batch for batch in store.events(BatchEvent) for name in batch.files}
    for name in folders.listing(store.path("batches")).keys() & batches.keys():
        checked += 1
        url = store.path("batches", name)
        if sha256(files.read(url)) != batches[name].files[name]:
            problems.append(
                f"{url}: this is no longer the batch as issued. If it holds answers, move it to the inbox; "
                f"{_how_to_write_again(store, batches[name])}."
            )
    for name in folders.listing(store.path("cache")):
        url = store.path("cache", name)
        if not name.startswith("."):
            checked += 1
            try:
                if not is_intact(files.read(url)):
                    problems.append(f"{url}: this intermediate result is damaged. Delete it; nothing is lost.")
            except InputError:  # collected meanwhile
                continue
    store.settings()
    return {"ok": not problems, "checked": checked, "problems": problems}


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
    now, removed, size = time.time(), 0, 0
    for folder in ("", "cache", "blobs", "deliveries", "log", "leases", "batches", "rejects", "spool", "links"):
        for name, info in folders.listing(store.path(folder)).items():
            age = (now - folders.modified(info)) / _DAY
            is_temporary = name.startswith(".") and name.endswith(".tmp")
            if age >= max(days, 1) if is_temporary else folder == "cache" and age >= days:
                removed, size = removed + 1, size + info["size"]
                if not dry_run:
                    files.remove(files.join(store.path(folder), name))
    return {"removed": removed, "bytes": size, "dry_run": dry_run}
