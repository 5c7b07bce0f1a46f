"""Random rows of the pool, for a first batch and for the held-out sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from rayal.campaign.labels.rows import Part, SetOrderRow
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.sizes import RANDOM_STRETCH
from rayal.execution.runner import Runner
from rayal.pipeline.plan import Exclusions
from rayal.pipeline.selection import random_lines
from rayal.pool.long_texts import spans
from rayal.pool.survey import Survey
from rayal.settings.selection import Selecting
from rayal.text.packed import Packed
from rayal.text.seen import Seen
from rayal.text.stretches import Stretch, stretch_id


@dataclass(frozen=True)
class Sampler:
    """Draws rows that the campaign's base has not seen. The same pool gives the same rows."""

    survey: Survey
    base_seen: Seen
    settings: CampaignSettings
    runner: Runner

    def rows(self, part: Part, size: int, taken: Sequence[str]) -> list[SetOrderRow]:
        """Draw rows for a set, away from the `taken` texts and from whatever would give one of those away."""
        exclusions = Exclusions.of(Selecting(strategy="random"), held_out=taken, seen=self.base_seen)
        lines = random_lines(self.survey, exclusions, size, self.settings.seed, self.runner)
        return [self._row(text, domain, part) for text, domain in lines]

    def _row(self, text: str, domain: str | None, part: Part) -> SetOrderRow:
        row = SetOrderRow(text=text, suggestion=None, domain=domain, part=part)
        if self.settings.partial and len(text) > 2 * RANDOM_STRETCH:
            row["stretch"] = random_stretch(text, self.settings.seed)
            row["id"] = stretch_id(text, row["stretch"])
        return row


def random_stretch(text: str, seed: int) -> Stretch:
    """Return a random stretch of a long row. Its edges lie between phrases, if the row has any such place."""
    phrases = list(spans(text, RANDOM_STRETCH))
    lengths = [end - start for start, end in phrases]
    [(start, end)] = Random(f"{seed} {text}").choices(phrases, lengths)
    if end - start <= 2 * RANDOM_STRETCH:
        return start, end
    possible_ends = np.flatnonzero(Packed.of([text]).decisions()) + 1
    later_ends = possible_ends[possible_ends >= start + RANDOM_STRETCH].tolist()
    return start, min([end, *later_ends])
