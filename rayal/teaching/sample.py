"""Draw the pool's lines that a teacher reads. They have the lowest ids, so the draw is the same for any sharding."""

import logging
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from rayal.messages.wording import many
from rayal.pool.rows import usable
from rayal.pool.survey import Survey
from rayal.selection.guards.base import GuardInputs, Lines
from rayal.selection.guards.chain import apply_guards, guards_for
from rayal.selection.held_out import HeldOut
from rayal.settings.selection import Selecting
from rayal.settings.training import Teaching
from rayal.text.fingerprints import Fingerprints
from rayal.text.id_hashes import id_words

log = logging.getLogger(__name__)

_SPARE = 1.25  # more is drawn than is wanted, since the guards drop some


@dataclass(frozen=True)
class Sample:
    """Distinct lines of a pool, in the order of their ids, and how many of the drawn rows were dropped, and why."""

    texts: list[str]
    left_out: dict[str, int]


def code_points_to_survey(settings: Teaching) -> int:
    """Return the size of the survey's sample that such a teaching draws from."""
    return round(_SPARE * settings.sample)


def sample_of(survey: Survey, settings: Teaching, held_out: HeldOut) -> Sample:
    """Draw lines that give no held-out text away, up to the size of the settings' sample. No label has a say in it."""
    drawn = usable(survey.sample(code_points_to_survey(settings)).lines.combine_chunks())
    selecting, known = Selecting(min_length="off", max_length="off"), Fingerprints.of(held_out.texts)
    guards = guards_for(GuardInputs(selecting, survey.profile, known, None))
    passed, dropped = apply_guards(guards, Lines(drawn.texts, id_words(drawn.utf8)))
    texts = drawn.table.column(0).filter(passed).cast(pa.large_string()).to_pylist()
    is_leak = held_out.given_away_by(texts)
    left_out = {
        reason: int(mask.sum()) for reason, mask in sorted({**dropped, "held_out": is_leak}.items()) if mask.any()
    }
    texts = list(compress(texts, ~is_leak))
    texts = texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), settings.sample, "right")]
    counts = "".join(f", {count:,} {reason.replace('_', ' ')} left out" for reason, count in left_out.items())
    log.info("The sample has %s, %s code points%s", many(len(texts), "sentence"), f"{sum(map(len, texts)):,}", counts)
    return Sample(texts, left_out)
