"""A start from nothing: buy the seed, validation and test sets that the campaign was not given."""

from collections.abc import Callable

from rayal.campaign.labels.recording import batch_name
from rayal.campaign.labels.rows import Part, SetOrderRow, gaps_to_text
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.events import SetsOrdered
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.drawing import pool_of
from rayal.campaign.rounds.due import missing_sets
from rayal.campaign.rounds.issuing import annotators_files, rows_to_send
from rayal.campaign.rounds.publishing import BusyError
from rayal.campaign.rounds.team import at_work, share_out
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.models.matching import maximal_matches
from rayal.pipeline.planning import Exclusions
from rayal.pipeline.selection import select
from rayal.pool.survey import surveyed
from rayal.settings import Selecting
from rayal.storage.cache import Cache


def order_sets(
    store: Store, settings: CampaignSettings, compute: Compute | None, is_holder: Callable[[], bool]
) -> None:
    """Commit one batch with `n` random sentences for each missing set."""
    check_store(store.url)
    number, parts = len(list(store.events(SetsOrdered))) + 1, missing_sets(store)
    with running(compute, Cache(store.path("cache"))) as runner:
        rows = _draw(store, settings, parts, runner)
    name = batch_name("start", number)

    def decide() -> SetsOrdered:
        if not is_holder() or (len(list(store.events(SetsOrdered))) + 1, missing_sets(store)) != (number, parts):
            raise BusyError
        share_out(rows, at_work(settings, store.ledger()), settings.overlap, name, group=lambda row: row["part"])
        sent = rows_to_send(store.ledger(), rows)
        files = annotators_files(store.blobs, name, settings.batch_format, sent, settings.guideline_file)
        return SetsOrdered(number=number, sentences_blob=store.blobs.put_json(rows), issued=len(sent), files=files)

    store.commit(decide)


def _draw(store: Store, settings: CampaignSettings, parts: list[Part], runner: Runner) -> list[SetOrderRow]:
    """Each set is drawn away from all the others, their copies and their near-copies."""
    pool, profile = surveyed(pool_of(settings), runner, settings.skip_corrupt)
    selecting = Selecting(n=settings.n, code_points=settings.code_points, strategy="random", seed=settings.seed)
    taken = [entry.text for entries in store.ledger().parts.values() for entry in entries.values()]
    rows = []
    for part in reversed(parts):  # the test set goes first, so that it is a plain sample of the pool
        drawn = select(pool, profile, None, Exclusions.of(selecting, held_out=taken), selecting, runner)
        if not (texts := drawn.table["text"].to_pylist()):
            raise bad_file(pool.url, f"no sentence is left for the {part} set", "Use a larger pool, or lower n")
        taken += texts
        rows += [
            SetOrderRow(text=text, suggestion=None, domain=domain, part=part)
            for text, domain in zip(texts, drawn.domains, strict=True)
        ]
    if settings.suggestions and (words := store.ledger().words()):
        for row, cut in zip(rows, maximal_matches(words, [row["text"] for row in rows]), strict=True):
            row["suggestion"] = gaps_to_text(cut.gaps)
    return rows
