"""Put one batch together: suggest, share out, add the checks, and cut it down to what the budget covers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rayal.campaign import budget
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, RoundRow, SetOrderRow, gaps_to_text
from rayal.campaign.labels.tally import Tally
from rayal.campaign.rounds.issuing import round_rows, rows_to_send
from rayal.campaign.rounds.suggesting import balanced_cuts
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.checks import check_rows
from rayal.campaign.team.sharing import share_out, takers
from rayal.models.matching import maximal_matches
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.selection import Selection

_TAIL_ROWS, _TAIL_SHARE = 10, 0.02
"""The last few rows that the last of a budget would cover are not worth a round."""


class BatchRows(NamedTuple):
    """A batch's rows, as the log stores them and as they are sent."""

    drawn: list[RoundRow]
    sets: list[SetOrderRow]
    checks: list[BatchRow]
    issued: int
    """How many of the sent rows are not checks."""
    sent: list[BatchRow]


@dataclass(frozen=True)
class Order:
    """What a batch is to buy, best first, and the model that makes its suggestions."""

    sets: Sequence[SetOrderRow]
    suggester: Segmenter | None
    drawn: Mapping[Arm, Selection] = field(default_factory=dict)
    checks: int = 0
    is_ahead: bool = False
    """Whether earlier rows may still be out, so that someone who holds many gets no more."""

    def __len__(self) -> int:
        return len(self.sets) + sum(len(one.table) for one in self.drawn.values())

    def within_budget(self, name: str, ledger: Ledger, settings: CampaignSettings, tally: Tally) -> "Order | None":
        """Return as much of the order as the budget covers, or None if the budget is spent."""
        bare = replace(self, suggester=None)
        size = budget.affordable(
            len(self), lambda size: bare._first(size).rows(name, ledger, settings, tally).sent, settings, tally
        )
        is_tail = size < min(len(self), _TAIL_ROWS) and budget.left(settings, tally) < _TAIL_SHARE * settings.budget
        return None if is_tail else self._first(size) or None

    def rows(self, name: str, ledger: Ledger, settings: CampaignSettings, tally: Tally) -> BatchRows:
        """Make the rows of the batch with this name."""
        suggester = self.suggester if settings.suggestions else None
        drawn, sets = round_rows(self.drawn, ledger, suggester), [row.copy() for row in self.sets]
        if settings.suggestions:
            _suggest(sets, suggester, ledger)
        new = [row for row in drawn if row["issued"]]
        issued: list[BatchRow] = [*new, *sets]
        people = takers(settings, ledger, tally, len(issued) if self.is_ahead else None)
        share_out(issued, people, settings.overlap, name, group=lambda row: str(row.get("arms") or row.get("part")))
        checks = check_rows(ledger, people, self.checks if issued else 0, name, suggester, new)
        sent = rows_to_send(ledger, issued)
        return BatchRows(drawn, sets, checks, len(sent), sent + rows_to_send(ledger, checks))

    def _first(self, size: int) -> "Order":
        """Keep the same share of each set and of each arm."""
        if size == len(self):
            return self
        share, sets = size / len(self), list[SetOrderRow]()
        for part in dict.fromkeys(row["part"] for row in self.sets):
            own = [row for row in self.sets if row["part"] == part]
            sets += own[: round(share * len(own)) if self.drawn else math.ceil(share * len(own))]
        drawn = {arm: one.first(round(share * len(one.table))) for arm, one in self.drawn.items()}
        return replace(self, sets=sets, drawn=drawn, checks=int(share * self.checks))


def _suggest(sets: Sequence[SetOrderRow], suggester: Segmenter | None, ledger: Ledger) -> None:
    """With no model yet, a word list's matches are the suggestions."""
    for part in {row["part"] for row in sets}:
        rows = [row for row in sets if row["part"] == part]
        texts = [row["text"] for row in rows]
        if not suggester:
            cuts = list(maximal_matches(words, texts)) if (words := ledger.words()) else []
        elif part == "seed":
            cuts = [cut for cut, _ in predict(suggester.model, texts)]
        else:
            cuts = balanced_cuts(suggester.model, texts, ledger.parts[part].values())
        for row, cut in zip(rows, cuts, strict=False):
            row["suggestion"] = gaps_to_text(cut.gaps)
