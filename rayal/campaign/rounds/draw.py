"""What one round draws from the pool: each arm's sentences, rows for the held-out sets, and rows for wanted words."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rayal.campaign import budget, sizes
from rayal.campaign.labels.entry import Arm, Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import SetOrderRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.model.models import Models
from rayal.campaign.model.reserve import unbought
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.rounds.claims import Ask
from rayal.campaign.settings import CampaignSettings
from rayal.models.segmenter import Segmenter
from rayal.pipeline.placement import placed
from rayal.pipeline.plan import Exclusions
from rayal.pipeline.replicas import can_choose
from rayal.pipeline.selection import Selection, select
from rayal.pipeline.word_search import Holder, rows_holding, stretch_around
from rayal.selection.guards.base import GuardInputs
from rayal.selection.guards.chain import guards_for
from rayal.selection.strategies import STRATEGIES
from rayal.settings.selection import Selecting
from rayal.text.stretches import Stretch, known_stretches, only

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoundDraw:
    """Draws one round's rows, through the same pipeline as `rayal select`."""

    source: RoundPool
    tally: Tally
    round: int
    active_settings: Selecting
    """How the active arm chooses. The size of its batch is worked out for each draw."""
    label_lengths: list[int]
    """The length of each label that the model learns from. A batch grows in proportion to them."""

    @classmethod
    def plan(cls, models: Models, tally: Tally, round: int) -> "RoundDraw":
        """Plan the round with this number. It draws at random while the scorer's doubts mean nothing."""
        settings = models.settings
        active_settings = settings.selecting()
        if STRATEGIES[settings.strategy].model and not can_choose(models.scorer()):
            log.info("The model is too weak to choose sentences yet, so this round draws them at random.")
            active_settings = settings.selecting(strategy="random")
        return cls(models.source, tally, round, active_settings, _label_lengths(models))

    @property
    def ledger(self) -> Ledger:
        return self.source.ledger

    @property
    def settings(self) -> CampaignSettings:
        return self.source.settings

    @property
    def size(self) -> int:
        """The items that the round has for each arm, if the budget allows."""
        usual = sizes.round_size(self.settings, len(self.label_lengths), sum(self.label_lengths), self._item_length)
        affordable = budget.items_left(self.settings, self.tally, self._item_length)
        return sizes.with_the_rest(self.settings, usual, affordable)

    def held_out_rows(self) -> list[SetOrderRow]:
        """Return the batch's random rows for the validation and test sets. They count towards the active arm's size."""
        items, _ = self._limits()
        row_length = sizes.random_row_length(self.settings, self.source.profile.mean_length)
        rows = []
        for part, held_out_set in sizes.HELD_OUT.items():
            wanted_rows = held_out_set.share * items * self._item_length / row_length
            rows += unbought(self.source.reserve, part, self.ledger)[: max(round(wanted_rows), 1)]
        return rows[: max(items - 1, 0)]

    def for_arm(self, arm: Arm, scorer: Segmenter | None, less: int = 0) -> Selection:
        """Draw the arm's batch, with `less` items fewer than its size."""
        items, code_points = self._limits()
        size = {"n": max(items - less, 1), "code_points": code_points}
        if arm == "active":
            selecting = self.active_settings.model_copy(update=size)
        else:  # the control takes only these settings, so that no other can bias its sample
            selecting = Selecting.model_validate(size | {"strategy": "random", "seed": self.settings.seed})
            scorer = None
        stream = 2 * self.round + (arm == "active")  # no two arms or rounds share their random draws
        exclusions = self._exclusions(arm, selecting)
        return select(self.source.survey, scorer, exclusions, selecting, self.source.runner, stream)

    def for_words(self, words: Sequence[str], scorer: Segmenter, drawn: Selection) -> dict[str, list[Ask]]:
        """Find a few rows for each word, other than those that the active arm has already `drawn`."""
        if not words:
            return {}
        source, selecting = self.source, self.active_settings
        taken = [entry.text for entry in self.ledger.training()] + drawn.table["text"].to_pylist()
        exclusions = Exclusions.of(selecting, held_out=source.held_out, taken=taken, seen=source.base_seen)
        guards = guards_for(GuardInputs(selecting, source.profile, exclusions.known, None))
        holders = rows_holding(words, source.pool, guards, exclusions, source.runner)
        model = placed(scorer.model, self.settings.device, source.runner)

        def ask(word: str, holder: Holder) -> Ask:
            stretch = stretch_around(word, holder.text, model) if selecting.partial else None
            return Ask(holder.text, holder.domain if source.pool.columns.domain else None, stretch)

        return {word: [ask(word, holder) for holder in holders[word]] for word in words}

    @property
    def _item_length(self) -> float:
        return sizes.item_length(self.active_settings.partial, self.source.profile.mean_length)

    def _limits(self) -> tuple[int, int]:
        """Return the most items and code points that each arm may draw. Zero code points means no limit on those."""
        settings = self.settings
        room = math.ceil(budget.room(settings, self.tally))
        if settings.budget_unit == "sentences":
            return min(self.size, room), settings.code_points
        if settings.budget_unit == "code_points":
            return self.size, min(settings.code_points or room, room)
        return self.size, settings.code_points

    def _exclusions(self, arm: Arm, selecting: Selecting) -> Exclusions:
        """Return what the arm may not draw.

        It may draw what the other arm has bought, and is then credited with it. So each arm draws as it would alone.
        """
        ledger = self.ledger
        drawn = ledger.drawn(arm)
        if not self.settings.control:  # a control that was turned off leaves its labels to the one arm
            drawn += ledger.drawn("passive")
        taken = [entry for entry in ledger.common() if entry.label or not entry.is_added] + drawn
        if arm == "active":  # no label will come for these, whoever drew them
            taken += [entry for entry in ledger.bought.values() if entry.state in ("skipped", "cancelled")]
        return Exclusions.of(
            selecting,
            held_out=self.source.held_out,
            taken=[entry.text for entry in taken],
            promised=[entry.text for entry in drawn if entry.state == "pending"],
            stretches=_taken_stretches(taken),
            seen=self.source.base_seen,
        )


def _label_lengths(models: Models) -> list[int]:
    """Return the length of each label that the model trains on. A seed set that it does not train on is left out."""
    helps = models.current().training.get("helps", ())
    trains_on_seed_set = all(facts["use"] == "kept" for facts in helps if facts["help"] == "source")
    labelled = (entry for entry in models.ledger.training() if entry.state == "labelled")
    return [entry.shown for entry in labelled if trains_on_seed_set or not entry.is_given]


def _taken_stretches(entries: Sequence[Entry]) -> dict[str, list[Stretch]]:
    """Return, for each row that was bought in stretches, the parts that were asked about or have labels."""
    stretches: dict[str, list[Stretch]] = {entry.text: [] for entry in entries if entry.shown < len(entry.text)}
    for entry in entries:
        if entry.text not in stretches:
            continue
        stretches[entry.text].append(entry.extent)
        label = entry.label
        if label and label != only(label, entry.extent):  # somebody labelled more than was asked
            stretches[entry.text] += known_stretches(label)
    return stretches
