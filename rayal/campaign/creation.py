"""Start a campaign."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TypedDict

from rayal.campaign import settings_file, sizes
from rayal.campaign.budget import Cost, expected_cost
from rayal.campaign.intake.label_sets import label_rows
from rayal.campaign.labels.rows import SetRow, gaps_from_text
from rayal.campaign.labels.tally import Work
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import Created
from rayal.campaign.log.store import Store
from rayal.campaign.model.round_pool import pool_of, survey_for
from rayal.campaign.rounds.due import missing_sets
from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, inline
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.messages.wording import many
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.pipeline.plan import check_pool_size, shares_of
from rayal.pipeline.replicas import check_models
from rayal.pool.pool import Pool
from rayal.pool.survey import Survey
from rayal.stats.profile import Profile
from rayal.storage import files, folders
from rayal.storage.cache import Cache
from rayal.teaching.helps import as_base, fair_validation
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_INBOX_NOTE = b"Put annotators' files in this folder. `rayal round` reads them, and never changes or deletes one.\n"
_SURVEY_ROWS = 2_000_000  # a larger pool is first read whole by the first round, on the cluster
_SURVEY_SHARDS = 8
_FEWEST_ROWS = 10


class InitResult(TypedDict):
    """The new campaign: the size of each set, how many sentences each two share, and what its start takes."""

    campaign: str
    seed_sentences: int
    validation_sentences: int
    test_sentences: int
    overlap: dict[str, int]
    pool_rows: int
    partial: bool
    first_batch: Cost
    """An estimate, from the mean length of the pool's rows."""


def create(
    url: str,
    settings: CampaignSettings,
    labels: Mapping[str, Sequence[str]],
    read_options: ReadOptions,
    words: Sequence[str] = (),
    base: str | None = None,
) -> InitResult:
    """Check everything that the campaign is given, and only then write it.

    `labels` gives the files of the seed, validation and test sets. The first round buys any that has none. `words`
    gives the files of the word list, and `base` a model to start from. Both are copied in too.
    """
    store = Store(url)
    already_exists = bad_file(url, "there is already a campaign here", "Choose another folder")
    if store.history or any(folders.listing(store.path(name)) for name in ("batches", "deliveries")):
        raise already_exists
    check_models(settings)
    pool = pool_of(settings)
    _check_pool(pool, store, url, fewest_rows=1 if all(labels.values()) else _FEWEST_ROWS)
    parts = {part: label_rows(urls, read_options) if urls else [] for part, urls in labels.items()}
    word_list = read_words(words, read_options.encoding)
    base_model = None if base is None else _read_base(base, settings, parts)
    is_read_whole = pool.rows <= _SURVEY_ROWS
    survey = _survey_whole(pool, settings) if is_read_whole else _glance_at(pool, settings)
    settings = _fitted_to_pool(settings, survey.profile)
    overlap = _overlap(parts)
    parts["validation"] = _without_copies(parts["validation"], of=parts["test"])

    check_store(store.url)
    created = Created(
        seed_blob=store.blobs.put_json(parts["seed"]),
        validation_blob=store.blobs.put_json(parts["validation"]),
        test_blob=store.blobs.put_json(parts["test"]),
        words_blob=store.blobs.put_json(word_list) if word_list else None,
        base_blob=store.blobs.put(base_model) if base_model else None,
    )
    files.write(store.path("inbox", "README.md"), _INBOX_NOTE)
    toml = settings_file.to_toml(settings.model_copy(update={"pool": pool.url}))
    files.write(store.path(settings_file.FILE), toml.encode())
    if not store.commit(lambda: None if store.history else created):
        raise already_exists
    if is_read_whole:
        survey.hand_over(inline(Cache(store.path("cache"))))
    set_sizes = store.tally["given"]
    return InitResult(
        campaign=store.url,
        seed_sentences=set_sizes["seed"],
        validation_sentences=set_sizes["validation"],
        test_sentences=set_sizes["test"],
        overlap=overlap,
        pool_rows=pool.rows,
        partial=settings.partial,
        first_batch=_first_batch(store, settings, survey.profile, has_suggester=bool(base_model or word_list)),
    )


def _check_pool(pool: Pool, store: Store, campaign_name: str, fewest_rows: int) -> None:
    if store.url == pool.url or store.url.startswith(pool.url.rstrip("/") + "/"):
        raise bad_file(campaign_name, "this is inside the pool", "Choose another folder")
    if pool.rows < fewest_rows:
        cause = f"the pool has only {many(pool.rows, 'row')}, and a campaign needs {fewest_rows}"
        raise bad_file(pool.url, cause, "Use a larger pool")


def _read_base(url: str, settings: CampaignSettings, parts: Mapping[str, Sequence[SetRow]]) -> bytes:
    """Return the bytes of the base model, if the campaign can start from it and still be measured."""
    data = files.read(url)
    segmenter = stored.from_bytes(data, url)
    as_base(segmenter, url, settings)
    _check_held_out(parts, segmenter, url)
    return data


def _survey_whole(pool: Pool, settings: CampaignSettings) -> Survey:
    survey = survey_for(settings, pool, Runner(Compute(inline=True)))
    shares_of(settings, survey.profile)  # which refuses shares for domains that the pool lacks
    return survey


def _fitted_to_pool(settings: CampaignSettings, profile: Profile) -> CampaignSettings:
    """Return the settings with the teacher checked, and with `partial` decided if the user left it open."""
    if settings.teacher:
        settings = _with_checked_teacher(settings, profile)
    if "partial" in settings.model_fields_set:
        return settings
    is_worth_it = settings.strategy == "coverage" and profile.mean_length >= sizes.LONG_ROWS
    return settings.model_copy(update={"partial": is_worth_it})


def _keys_of(rows: Sequence[SetRow]) -> list[int]:
    """Return a key for each row, which near-copies share."""
    return list(folded_keys(Packed.of([row["text"] for row in rows])).tolist())


def _overlap(parts: Mapping[str, Sequence[SetRow]]) -> dict[str, int]:
    """Return how many sentences each two sets share. Refuse a seed set that has none of its own."""
    keys = {part: set(_keys_of(rows)) for part, rows in parts.items()}
    overlap = {}
    for first, second in combinations(keys, 2):
        shared = len(keys[first] & keys[second])
        overlap[f"{first}_{second}"] = shared
        if not shared:
            continue
        if first == "seed" and shared == len(keys[first]):
            raise InputError(
                f"Every training sentence is also in the {second} set. Give each set sentences of its own."
            )
        log.info("%s also in the %s set, and kept for that alone", many(shared, f"{first} sentence", "is"), second)
    return overlap


def _without_copies(rows: Sequence[SetRow], of: Sequence[SetRow]) -> list[SetRow]:
    barred = set(_keys_of(of))
    return [row for row, key in zip(rows, _keys_of(rows), strict=True) if key not in barred]


def _glance_at(pool: Pool, settings: CampaignSettings) -> Survey:
    """Survey a few shards from across the pool."""
    shards = pool.shards[:: math.ceil(len(pool.shards) / _SURVEY_SHARDS)]
    survey = Survey(replace(pool, shards=shards), inline(), skip_corrupt=settings.skip_corrupt)
    check_pool_size(pool.url, survey.profile.lines, "usable sentences", 1)
    return survey


def _check_held_out(parts: Mapping[str, Sequence[SetRow]], base: Segmenter, base_name: str) -> None:
    """Say how many of the given validation and test sentences the base has seen. Refuse a set that has no others."""
    fair_labels = {
        "validation": fair_validation(_labels_in(parts["validation"]), base),
        "test": base.seen.unmet(_labels_in(parts["test"])),
    }
    for part, fair in fair_labels.items():
        if parts[part] and not fair:
            remedy = f"Give other sentences, or leave --{part} out so that the campaign buys some"
            raise bad_file(base_name, f"this base has seen every sentence of the {part} set", remedy)
        if seen := len(parts[part]) - len(fair):
            log.info("%s seen by the base, and will not be scored", many(seen, f"{part} sentence", "was"))


def _labels_in(rows: Sequence[SetRow]) -> list[Sentence]:
    return [Sentence(row["text"], gaps_from_text(row["gaps"]) or b"") for row in rows]


def _with_checked_teacher(settings: CampaignSettings, profile: Profile) -> CampaignSettings:
    """Refuse an encoder that cannot be used, before anything is bought. A folder gets its whole path."""
    from rayal.teaching.encoder import Pretrained

    if not settings.is_taught:
        raise InputError("A teacher needs the campaign to teach itself, with the feedforward model. Leave one out.")
    checked = Pretrained.checked(settings.teacher, [line.start for line in profile.sample])
    return settings.model_copy(update={"teacher": checked.name})


def _first_batch(store: Store, settings: CampaignSettings, profile: Profile, has_suggester: bool) -> Cost:
    """Estimate what the first batch will cost, within the budget."""
    if missing := missing_sets(store):
        length = sizes.random_row_length(settings, profile.mean_length)
        rows = sum(sizes.first_sizes(settings, missing, length).values())
    else:
        seed = [entry.shown for entry in store.ledger().training()]
        length = sizes.item_length(settings.partial, profile.mean_length)
        rows = sizes.round_size(settings, len(seed), sum(seed), length) * len(settings.arms)
    second_opinions = settings.overlap if len(settings.team) > 1 else 0
    rows = round(min(rows, profile.lines) * (1 + second_opinions))

    def cost_of(rows: int) -> Cost:
        text = round(rows * length)
        work = Work(sentences=rows, code_points=text, gaps=text - rows)
        return expected_cost(work, settings, store.tally, has_suggester)

    affordable_rows = int(rows * settings.budget / cost_of(rows)[settings.budget_unit])
    return cost_of(min(rows, affordable_rows))
