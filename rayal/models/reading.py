"""How a newly trained model reads text: respelt before it is scored, and with the gaps of its runs held afterwards."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import read_only
from rayal.models.respelling import give_back_texts, respell_texts, survey_texts
from rayal.models.runs import Holds, hold_runs_of_texts
from rayal.runtime.respelling import UNSETTLED
from rayal.text.characters import bonded_classes
from rayal.text.packed import Packed
from rayal.text.spelling_tables import speller


def respelt(texts: Packed) -> tuple[Packed, NDArray[np.int64]]:
    """Return the respelt texts, and for each of their code points the index of the one whose gap follows it."""
    is_unsettled = _surveys(texts) & UNSETTLED != 0
    if not is_unsettled.any():
        return texts, np.arange(len(texts.codes))
    codes, offsets, places = respell_texts(texts.codes, texts.offsets, is_unsettled, (*speller(),))
    seen = Packed(codes, offsets)
    unchanged_places = np.arange(len(codes)) - offsets[:-1].repeat(seen.lengths)
    places_in_texts = np.where(is_unsettled.repeat(seen.lengths), places[: len(codes)], unchanged_places)
    return seen, texts.offsets[:-1].repeat(seen.lengths) + places_in_texts


def logits_as_read(score: Callable[[Packed], NDArray[np.float32]], texts: Packed, holds: Holds) -> NDArray[np.float32]:
    """Score the respelt texts, and return a logit for each code point of the texts as they were typed."""
    surveys = _surveys(texts)
    is_unsettled = surveys & UNSETTLED != 0
    if is_unsettled.any():
        codes, offsets, places = respell_texts(texts.codes, texts.offsets, is_unsettled, (*speller(),))
        scored = score(Packed(codes, offsets))
        logits = give_back_texts(scored, offsets, places, texts.codes, texts.offsets, is_unsettled, bonded_classes())
    else:
        logits = score(texts)
    hold_runs_of_texts(texts.codes, texts.offsets, surveys, speller().traits, read_only(holds), logits)
    return logits


def _surveys(texts: Packed) -> NDArray[np.uint32]:
    surveys = np.empty(len(texts), np.uint32)
    survey_texts(texts.codes, texts.offsets, speller().traits, surveys)
    return surveys
