"""Reasons not to take a campaign's F1 at face value. They are read from the log alone."""

from rayal.campaign.log.events import Evaluation
from rayal.campaign.log.store import Store

_HARMLESS_SHARE = 0.02  # honest samples share a few stock phrases, which differ only in a number or a space


def overlap_warning(store: Store, evaluation: Evaluation | None = None) -> str | None:
    """Says so if enough of the test set has been trained on to flatter a model."""
    tally = store.tally
    shared, size = max(tally["test_overlap"], evaluation.test_overlap if evaluation else 0), tally["given"]["test"]
    if shared <= _HARMLESS_SHARE * size:
        return None
    return (
        f"{shared:,} of the {size:,} test sentences overlap the training labels, so test F1 is too high and cannot "
        "meet a target. Start a campaign without --test, and it buys a test set of its own."
    )


def staleness_warning(store: Store, evaluation: Evaluation, commit: int) -> str | None:
    """Says so if labels came or changed between an evaluation and a later commit."""
    if not store.labels_changed(evaluation.based_on, commit):
        return None
    return (
        "The models are older than the labels: some came or changed since they were trained. The next round retrains."
    )
