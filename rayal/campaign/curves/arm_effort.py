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
    model = cost_model(store.tally["timings"])
    replay = Replay(store.blobs)
    for evaluation in evaluations:
        for logged in store.history[replay.commits : evaluation.based_on]:
            replay.apply(logged)
        has_control = len(evaluation.points) > 1
        for point in evaluation.points:
            yield effort_of(replay.ledger.own(point.arm if has_control else None), model)


def effort_of(entries: Iterable[Entry], model: CostModel) -> ArmEffort:
    """Count one answer to each sentence and cut long pauses short, so that chance favours neither arm."""
    corrections = 0
    seconds = 0.0
    squared_scatter = 0.0
    for entry in entries:
        first_answer = next((row for row in rows_of(entry) if not (row.skipped or row.retracted)), None)
        if first_answer is None:
            continue
        usual = model.seconds(1, first_answer.shown, first_answer.corrections)
        taken = usual if first_answer.seconds is None else min(first_answer.seconds, PAUSE * usual)
        corrections += first_answer.corrections
        seconds += taken
        squared_scatter += (taken - usual) ** 2
    hours_error = math.sqrt(squared_scatter) / seconds if seconds else 0.0
    return ArmEffort(corrections, seconds / 3600, hours_error)
