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
    any_length = Selecting(min_length="off", max_length="off")
    guards = guards_for(GuardInputs(any_length, survey.profile, Fingerprints.of(held_out.texts), None))
    passed, dropped = apply_guards(guards, Lines(drawn.texts, id_words(drawn.utf8)))
    texts = drawn.table.column(0).filter(passed).cast(pa.large_string()).to_pylist()
    dropped["held_out"] = held_out.given_away_by(texts)
    texts = list(compress(texts, ~dropped["held_out"]))
    fitting = np.searchsorted(np.cumsum([len(text) for text in texts]), settings.sample, "right")
    left_out = {reason: int(mask.sum()) for reason, mask in sorted(dropped.items()) if mask.any()}
    sample = Sample(texts[:fitting], left_out)
    _report(sample)
    return sample


def _report(sample: Sample) -> None:
    code_points = sum(map(len, sample.texts))
    log.debug("The sample has %s, %s code points", many(len(sample.texts), "sentence"), f"{code_points:,}")
    if left_out := sum(sample.left_out.values()):
        rows = many(left_out, "row")
        log.debug("The sample leaves out %s, so as not to see the text that is kept for validation and testing", rows)
