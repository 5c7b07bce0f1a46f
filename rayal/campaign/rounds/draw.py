"""Each arm's next sentences, through the same pipeline as `rayal select`."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rayal.campaign import budget, sizes
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import SetOrderRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.model.models import Models
from rayal.campaign.model.reserve import unbought
from rayal.campaign.model.round_pool import RoundPool
from rayal.campaign.rounds.batch_files import Ask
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
class Drawing:
    """What one round draws from, and how."""

    source: RoundPool
    tally: Tally
    round: int
    choosing: Selecting
    """The active arm's settings, but for the size of its batch."""
    labelled: list[int]
    """The length of each label that the model learns from."""

    @classmethod
    def plan(cls, models: Models, tally: Tally, round: int) -> "Drawing":
        """A scorer whose doubts mean nothing yet leaves the round to draw at random."""
        settings, choosing = models.settings, models.settings.selecting()
        if STRATEGIES[settings.strategy].model and not can_choose(models.scorer()):
            log.info("The model is no better than a trivial rule yet, so this round draws at random")
            choosing = settings.selecting(strategy="random")
        helps = models.current().training.get("helps", ())
        has_seed = all(one["use"] == "kept" for one in helps if one["help"] == "source")
        entries = (entry for entry in models.ledger.training() if entry.state == "labelled")
        return cls(
            models.source, tally, round, choosing, [one.shown for one in entries if has_seed or not one.is_given]
        )

    @property
    def ledger(self) -> Ledger:
        return self.source.ledger

    @property
    def settings(self) -> CampaignSettings:
        return self.source.settings

    @property
    def size(self) -> int:
        """The items that the round has for each arm, if the budget allows."""
        usual = sizes.round_size(self.settings, len(self.labelled), sum(self.labelled), self._item_length)
        affordable = budget.items_left(self.settings, self.tally, self._item_length)
        return sizes.with_the_rest(self.settings, usual, affordable)

    def held_out(self) -> list[SetOrderRow]:
        """Return the batch's random rows for the validation and test sets. They count towards the active arm's size."""
        size, rows = self._within_budget()["n"], list[SetOrderRow]()
        row_length = sizes.random_row_length(self.settings, self.source.profile.mean_length)
        for part, one in sizes.HELD_OUT.items():
            wanted = one.share * size * self._item_length / row_length
            rows += unbought(self.source.reserve, part, self.ledger)[: max(round(wanted), 1)]
        return rows[: max(size - 1, 0)]

    def draw(self, arm: Arm, scorer: Segmenter | None, less: int = 0) -> Selection:
        """Draw the arm's batch, with so many items less."""
        size = self._within_budget()
        size["n"] = max(size["n"] - less, 1)
        if arm == "active":
            selecting, chooser = self.choosing.model_copy(update=size), scorer
        else:  # it takes only these settings, so that one added later cannot bias the sample
            selecting = Selecting.model_validate(size | {"strategy": "random", "seed": self.settings.seed})
            chooser = None
        source, stream = self.source, 2 * self.round + (arm == "active")  # no two arms or rounds share a stream
        exclusions = self._exclusions(arm, selecting)
        return select(source.survey, chooser, exclusions, selecting, source.runner, stream)

    def rows_with(self, words: Sequence[str], scorer: Segmenter, drawn: Selection) -> dict[str, list[Ask]]:
        """Find a few rows for each word, beside those that the active arm has `drawn`."""
        if not words:
            return {}
        source = self.source
        taken = [entry.text for entry in self.ledger.training()] + drawn.table["text"].to_pylist()
        exclusions = Exclusions.of(self.choosing, held_out=source.held_out, own=taken, seen=source.base_seen)
        guards = guards_for(GuardInputs(self.choosing, source.profile, exclusions.known, None))
        holders = rows_holding(words, source.pool, guards, exclusions, source.runner)
        model = placed(scorer.model, self.settings.device, source.runner)

        def ask(word: str, holder: Holder) -> Ask:
            stretch = stretch_around(word, holder.text, model) if self.choosing.partial else None
            return Ask(holder.text, holder.domain if source.pool.columns.domain else None, stretch)

        return {word: [ask(word, holder) for holder in holders[word]] for word in words}

    @property
    def _item_length(self) -> float:
        return sizes.item_length(self.choosing.partial, self.source.profile.mean_length)

    def _within_budget(self) -> dict[str, int]:
        settings, size = self.settings, {"n": self.size, "code_points": self.settings.code_points}
        room = math.ceil(budget.room(settings, self.tally))
        if settings.budget_unit == "sentences":
            size["n"] = min(size["n"], room)
        if settings.budget_unit == "code_points":
            size["code_points"] = min(settings.code_points or room, room)
        return size

    def _exclusions(self, arm: Arm, selecting: Selecting) -> Exclusions:
        """What the other arm bought is not avoided but credited, so that each arm draws as it would alone."""
        ledger = self.ledger
        drawn = ledger.drawn(arm) + ([] if self.settings.control else ledger.drawn("passive"))
        own = [entry for entry in ledger.common() if entry.label or not entry.is_added] + drawn
        if arm == "active":  # no label will come for these, whoever drew them
            own += [entry for entry in ledger.bought.values() if entry.state in ("skipped", "cancelled")]
        in_parts = {entry.text for entry in own if entry.shown < len(entry.text)}
        stretches: dict[str, list[Stretch]] = {text: [] for text in in_parts}
        for entry in (entry for entry in own if entry.text in in_parts):
            label = entry.label  # the lead or an annotator may have labelled more than was asked
            more = known_stretches(label) if label and label != only(label, entry.extent) else []
            stretches[entry.text] += [entry.extent, *more]
        return Exclusions.of(
            selecting,
            held_out=self.source.held_out,
            own=[entry.text for entry in own],
            promised=[entry.text for entry in drawn if entry.state == "pending"],
            stretches=stretches,
            seen=self.source.base_seen,
        )
