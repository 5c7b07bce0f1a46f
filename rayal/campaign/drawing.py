"""Each arm's next sentences, through the same pipeline as `rayal select`."""

from dataclasses import dataclass
from typing import Any

from rayal.campaign.settings import CampaignSettings
from rayal.labels.entry import Arm
from rayal.labels.ledger import Ledger
from rayal.models.segmenter import Segmenter
from rayal.pipeline.runner import Runner
from rayal.pipeline.selection import Exclusions, Selection, select
from rayal.stats.profile import Profile
from rayal.storage.pool import Pool
from rayal.text.fingerprints import Fingerprints


def remaining(tally: dict[str, Any], settings: CampaignSettings, arm: Arm) -> int:
    return max(settings.budget - int(tally["arms"][arm][settings.budget_unit]), 0)


@dataclass(frozen=True)
class Drawing:
    pool: Pool
    profile: Profile
    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    round: int

    def draw(self, arm: Arm, scorer: Segmenter, room: int) -> Selection:
        """`room` is what is left of the arm's budget."""
        settings = self.settings
        size = {"n": min(settings.n, room)}
        if settings.budget_unit == "code_points":
            size["code_points"] = min(settings.code_points or room, room)
        if arm == "active":
            selecting = settings.selecting(**size)
        else:
            selecting = settings.selecting(**size, strategy="random", min_length="off", max_length="off", quota="none")
        chooser = scorer if arm == "active" else None
        return select(
            self.pool, self.profile, chooser, self._exclusions(arm), selecting, self.runner, self._stream(arm)
        )

    def _stream(self, arm: Arm) -> int:
        """Separate random draws for each arm and round."""
        return 2 * self.round + (arm == "active")

    def _exclusions(self, arm: Arm) -> Exclusions:
        """What the other arm bought is not avoided but credited, so that each arm draws as it would alone."""
        ledger, settings = self.ledger, self.settings
        held_out = [entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()]
        own = [entry.text for entry in ledger.common() + ledger.drawn(arm)]
        if arm == "active":  # no label will come for these, whoever drew them
            own += [entry.text for entry in ledger.bought.values() if entry.state in ("skipped", "cancelled")]
        if arm == "active" and settings.guards and settings.near_duplicate_filter:
            return Exclusions(Fingerprints.of(held_out + own), held_out + own)
        return Exclusions(Fingerprints.of(held_out) | Fingerprints.of(own).exact_only(), held_out)
