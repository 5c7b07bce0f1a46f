"""Give a batch's rows their suggestions."""

from collections.abc import Sequence

import numpy as np

from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.labels.sureness import sureness_of
from rayal.campaign.labels.updates import shown_stretch, suggestion_for
from rayal.models.maximal_match import maximal_matches
from rayal.models.model import Model
from rayal.models.segmenter import predict


def suggest_by_model(rows: Sequence[BatchRow], model: Model) -> None:
    """Give each row the model's cut, and record how sure the model is of each gap that the row asks about."""
    texts = list(dict.fromkeys(row["text"] for row in rows))
    predictions = dict(zip(texts, predict(model, texts), strict=True))
    for row in rows:
        cut, logits = predictions[row["text"]]
        start, end = shown_stretch(row)
        asked_logits = np.full(len(logits), np.inf)
        asked_logits[start : end - 1] = logits[start : end - 1]
        row["suggestion"] = suggestion_for(row, cut)
        row["sureness"] = sureness_of(asked_logits.tolist())


def suggest_by_words(rows: Sequence[BatchRow], words: Sequence[str]) -> None:
    """Give each row the cut that a word list matches best."""
    cuts = maximal_matches(words, [row["text"] for row in rows])
    for row, cut in zip(rows, cuts, strict=True):
        row["suggestion"] = suggestion_for(row, cut)
