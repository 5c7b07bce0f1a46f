"""What each arm's labels had taken by each evaluation, worked out from the ledger of that time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rayal.campaign.labels.effort import cost_model, rows_of
from rayal.campaign.labels.entry import Entry
from rayal.campaign.log.events import Evaluation
from rayal.campaign.log.replay import Replay
from rayal.campaign.log.store import Store
from rayal.stats.cost import PAUSE, CostModel


class ArmEffort(NamedTuple):
    """The corrections and the hours behind an arm's own labels."""

    corrections: int
    hours: float
    hours_error: float
    """The standard error that the scatter of the recorded times gives the hours, as a share of them."""


def arm_efforts(store: Store, evaluations: Sequence[Evaluation]) -> Iterator[ArmEffort]:
    """Yield the effort behind each point of these evaluations, which are in the order of their commits."""
    model, replay = cost_model(store.tally["timings"]), Replay(store.blobs)
    for one in evaluations:
        for logged in store.history[replay.commits : one.based_on]:
            replay.apply(logged)
        is_both = len(one.points) == 1
        yield from (effort_of(replay.ledger.own(None if is_both else point.arm), model) for point in one.points)


def effort_of(entries: Iterable[Entry], model: CostModel) -> ArmEffort:
    """Count one answer to each sentence and cut long pauses short, so that chance favours neither arm."""
    corrections, seconds, scatter = 0, 0.0, 0.0
    for entry in entries:
        if row := next((row for row in rows_of(entry) if not (row.skipped or row.retracted)), None):
            usual = model.seconds(1, row.shown, row.corrections)
            taken = usual if row.seconds is None else min(row.seconds, PAUSE * usual)
            corrections += row.corrections
            seconds += taken
            scatter += (taken - usual) ** 2
    return ArmEffort(corrections, seconds / 3600, math.sqrt(scatter) / seconds if seconds else 0.0)
