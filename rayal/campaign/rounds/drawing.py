"""Each arm's next sentences, through the same pipeline as `rayal select`."""

from collections.abc import Mapping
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
from rayal.text.stretches import Stretch, known_stretches, only


def pool_of(settings: CampaignSettings) -> Pool:
    return open_pool(settings.pool, settings.text_column, settings.domain_column or None, settings.skip_corrupt)


@dataclass(frozen=True)
class Drawing:
    """The pool and the ledger from which one round draws."""

    pool: Pool
    profile: Profile
    ledger: Ledger
    settings: CampaignSettings
    runner: Runner
    streams: Mapping[Arm, int]
    """The stream of random draws that each arm takes. No two arms or rounds share one."""

    @classmethod
    def open(cls, ledger: Ledger, settings: CampaignSettings, runner: Runner, round: int) -> "Drawing":
        pool, profile = surveyed(pool_of(settings), runner, settings.skip_corrupt)
        return cls(pool, profile, ledger, settings, runner, {"passive": 2 * round, "active": 2 * round + 1})

    def draw(self, arm: Arm, scorer: Segmenter | None, room: int) -> Selection:
        """`room` is what is left of the arm's budget."""
        settings = self.settings
        size = {"n": min(settings.n, room), "code_points": settings.code_points}
        if settings.budget_unit == "code_points":
            size["code_points"] = min(settings.code_points or room, room)
        if arm == "active":
            selecting, chooser = settings.selecting(**size), scorer
        else:  # it takes only these settings, so that one added later cannot bias the sample
            selecting, chooser = Selecting.model_validate(size | {"strategy": "random", "seed": settings.seed}), None
        return select(
            self.pool,
            self.profile,
            chooser,
            self._exclusions(arm, selecting),
            selecting,
            self.runner,
            self.streams[arm],
        )

    def _exclusions(self, arm: Arm, selecting: Selecting) -> Exclusions:
        """What the other arm bought is not avoided but credited, so that each arm draws as it would alone."""
        ledger = self.ledger
        held_out = [entry.text for part in ("validation", "test") for entry in ledger.parts[part].values()]
        own = ledger.common() + ledger.drawn(arm)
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
            held_out=held_out,
            own=[entry.text for entry in own],
            promised=[entry.text for entry in ledger.drawn(arm) if entry.state == "pending"],
            stretches=stretches,
        )
