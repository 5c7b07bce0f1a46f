"""Each arm's next sentences, through the same pipeline as `rayal select`."""

from dataclasses import dataclass

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.settings import CampaignSettings
from rayal.execution.runner import Runner
from rayal.models.segmenter import Segmenter
from rayal.pipeline.planning import Exclusions
from rayal.pipeline.selection import Selection, select
from rayal.pool.pool import Pool, open_pool
from rayal.pool.survey import surveyed
from rayal.settings import Selecting
from rayal.stats.profile import Profile


def pool_of(settings: CampaignSettings) -> Pool:
    return open_pool(settings.pool, settings.text_column, settings.domain_column or None, settings.skip_corrupt)


@dataclass(frozen=True)
class Drawing:
    pool: Pool
    profile: Profile
    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    round: int

    @classmethod
    def open(cls, ledger: Ledger, settings: CampaignSettings, runner: Runner, round: int) -> "Drawing":
        return cls(*surveyed(pool_of(settings), runner, settings.skip_corrupt), ledger, settings, runner, round)

    def draw(self, arm: Arm, scorer: Segmenter, room: int) -> Selection:
        """`room` is what is left of the arm's budget."""
        settings = self.settings
        size = {"n": min(settings.n, room)}
        if settings.budget_unit == "code_points":
            size["code_points"] = min(settings.code_points or room, room)
        if arm == "active":
            selecting = settings.selecting(**size)
        else:
            selecting = settings.selecting(
                **size, strategy="random", min_length="off", max_length="off", quota="none", partial=False
            )
        chooser = scorer if arm == "active" else None
        return select(
            self.pool,
            self.profile,
            chooser,
            self._exclusions(arm, selecting),
            selecting,
            self.runner,
            self._stream(arm),
        )

    def _stream(self, arm: Arm) -> int:
        """Separate random draws for each arm and round."""
        return 2 * self.round + (arm == "active")

    def _exclusions(self, arm: Arm, selecting: Selecting) -> Exclusions:
        """What the other arm bought is not avoided but credited, so that each arm draws as it would alone."""
        ledger = self.ledger
        held_out = [entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()]
        own = [entry.text for entry in ledger.common() + ledger.drawn(arm)]
        if arm == "active":  # no label will come for these, whoever drew them
            own += [entry.text for entry in ledger.bought.values() if entry.state in ("skipped", "cancelled")]
        promised = [entry.text for entry in ledger.drawn(arm) if entry.state == "pending"]
        return Exclusions.of(selecting, held_out=held_out, own=own, promised=promised)
