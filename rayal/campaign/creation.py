"""Start a campaign."""

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np

from rayal.campaign import settings_file
from rayal.campaign.answers.label_sets import label_rows
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import Created
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.drawing import pool_of
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.execution.runner import inline
from rayal.formats.reading import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.pipeline.planning import check_pool_size, shares_of
from rayal.pipeline.replicas import check_models
from rayal.pool.survey import surveyed
from rayal.storage import files, folders
from rayal.text.folding import folded_keys
from rayal.text.packed import Packed

log = logging.getLogger(__name__)

_INBOX_NOTE = b"Put annotators' files in this folder. `rayal round` reads them, and never changes or deletes one.\n"
_SURVEY_ROWS = 2_000_000  # a larger pool is first read by the first round, on the cluster


class InitResult(TypedDict):
    """The new campaign: the size of each set, how many sentences each two share, and the size of the pool."""

    campaign: str
    seed_sentences: int
    validation_sentences: int
    test_sentences: int
    overlap: dict[str, int]
    pool_rows: int


def create(
    url: str,
    settings: CampaignSettings,
    labels: Mapping[str, Sequence[str]],
    read_options: ReadOptions,
    words: Sequence[str] = (),
) -> InitResult:
    """`labels` gives the files of the seed, validation and test sets. The first round buys any that has none.

    `words` gives the files of the word list, which is copied in too.
    """
    store = Store(url)
    exists = bad_file(url, "there is already a campaign here", "Choose another folder")
    if store.history or any(folders.listing(store.path(name)) for name in ("batches", "deliveries")):
        raise exists
    check_models(settings)
    pool = pool_of(settings)
    if store.url.startswith(pool.url.rstrip("/") + "/") or store.url == pool.url:
        raise bad_file(url, "this is inside the pool", "Choose another folder")
    check_pool_size(pool.url, pool.rows, "rows", settings.n * max(sum(not urls for urls in labels.values()), 1))
    parts = {part: label_rows(urls, read_options) if urls else [] for part, urls in labels.items()}
    listed = read_words(words, read_options.encoding)
    if pool.rows <= _SURVEY_ROWS:
        shares_of(settings, surveyed(pool, inline(), settings.skip_corrupt)[1])

    keys = {part: np.unique(folded_keys(Packed.of([row["text"] for row in rows]))) for part, rows in parts.items()}
    overlap = {}
    for first, second in combinations(keys, 2):
        overlap[f"{first}_{second}"] = shared = len(np.intersect1d(keys[first], keys[second]))
        if shared:
            log.warning(
                "The %s and %s sets overlap in %d sentences, copies included, which flatters F1", first, second, shared
            )

    check_store(store.url)
    blobs = {f"{part}_blob": store.blobs.put_json(rows) for part, rows in parts.items()}
    created = Created(**blobs, words_blob=store.blobs.put_json(listed) if listed else None)
    files.write(store.path("inbox", "README.md"), _INBOX_NOTE)
    files.write(
        store.path(settings_file.FILE), settings_file.to_toml(settings.model_copy(update={"pool": pool.url})).encode()
    )
    if not store.commit(lambda: None if store.history else created):
        raise exists
    given = store.tally["given"]
    return InitResult(
        campaign=store.url,
        seed_sentences=given["seed"],
        validation_sentences=given["validation"],
        test_sentences=given["test"],
        overlap=overlap,
        pool_rows=pool.rows,
    )
