"""Reasons not to take a campaign's F1 at face value. They are read from the log alone."""

from rayal.campaign.log.events import Created, Evaluation
from rayal.campaign.log.store import Store

_HARMLESS_SHARE = 0.02  # honest samples share a few stock phrases, which differ only in a number or a space


def overlap_warning(store: Store, evaluation: Evaluation | None = None) -> str | None:
    """Return a warning if the evaluated model was trained on enough of the test set to flatter it."""
    shared = evaluation.test_overlap if evaluation else 0
    size = store.tally["given"]["test"]
    if shared <= _HARMLESS_SHARE * size:
        return None
    return f"The model was trained on {shared:,} of the {size:,} test sentences. The next round leaves them out."


def seen_test_warning(store: Store) -> str | None:
    """Return a warning if no model can be scored, because the campaign's base has seen every test sentence."""
    has_base = next(store.events(Created)).base_blob is not None
    if not (has_base and store.evaluations and store.tally["given"]["test"]):
        return None
    latest = store.evaluations[-1]
    scored_sentences = store.blobs.get_json(latest.current.counts_blob)
    if scored_sentences or store.labels_changed(latest.based_on, len(store.history)):
        return None
    return "The base has seen every test sentence, so no model can be scored. Add new ones with `rayal regime --test`."


def staleness_warning(store: Store, evaluation: Evaluation, commit: int) -> str | None:
    """Return a warning if labels came or changed between an evaluation and a later commit."""
    if not store.labels_changed(evaluation.based_on, commit):
        return None
    return (
        "The models are older than the labels: some came or changed since they were trained. The next round retrains."
    )
