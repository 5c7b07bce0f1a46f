"""Choose between updating a released model and training afresh."""

from collections.abc import Sequence
from dataclasses import replace

from rayal.models.facts import UpdateFacts
from rayal.models.model import Model
from rayal.models.segmenter import Segmenter, predict
from rayal.stats.evidence import Evidence
from rayal.teaching.comparison import counts_of
from rayal.text.sentence import Sentence

_MOST_RECUT = 0.5
"""An update is worth having if it recuts at most this share of the sentences that training afresh would."""
_MOST_LOSS = 0.005
"""That is not worth a clear loss of more word F1 than this."""


def better_release(
    base: Model, update: Segmenter, afresh: Segmenter, held_out: Sequence[Sentence], is_small: bool
) -> Segmenter:
    """Return the update if it spares much reindexing, or is clearly the better model. Otherwise return the other.

    `is_small` says that few labels are new. An update gains less from many than training afresh does.
    """
    texts = [label.text for label in held_out]
    recut = _share_recut(base, update.model, texts)
    recut_afresh = _share_recut(base, afresh.model, texts)
    evidence = Evidence.of(counts_of([update.model], held_out), counts_of([afresh.model], held_out))
    spares_reindexing = recut <= _MOST_RECUT * recut_afresh
    costs_accuracy = not is_small or (evidence.harms and evidence.gain < -_MOST_LOSS)
    has_benefit = evidence.helps or (spares_reindexing and not costs_accuracy)
    facts = UpdateFacts(
        kept="update" if has_benefit else "afresh", recut=recut, recut_afresh=recut_afresh, gain=evidence.gain
    )
    chosen = update if has_benefit else afresh
    return replace(chosen, training={**chosen.training, "update": facts})


def _share_recut(old: Model, new: Model, texts: Sequence[str]) -> float:
    pairs = zip(predict(old, texts), predict(new, texts), strict=True)
    return sum(old_cut != new_cut for (old_cut, _), (new_cut, _) in pairs) / len(texts)
