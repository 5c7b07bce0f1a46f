"""Put one batch together: suggest, share out, add the checks, and cut it down to what the budget covers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rayal.campaign import budget
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, RoundRow, SetOrderRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.rounds.batch_files import Ask, asks_of, claimed_rows, rows_to_send
from rayal.campaign.rounds.suggestions import suggest_by_model, suggest_by_words
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.checks import check_rows
from rayal.campaign.team.shares import share_out, takers
from rayal.models.segmenter import Segmenter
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
    for_words: Mapping[str, Sequence[Ask]] = field(default_factory=dict)
    """The rows that hold each word that the lead wants. They are the active arm's, and are the last to be cut."""

    def __len__(self) -> int:
        return len(self.sets) + sum(len(one.table) for one in self.drawn.values()) + len(self._word_asks)

    @property
    def _word_asks(self) -> list[Ask]:
        return [ask for asks in self.for_words.values() for ask in asks]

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
        asks = {arm: asks_of(selection) for arm, selection in self.drawn.items()}
        if self.for_words:
            asks["active"] += self._word_asks
        drawn = claimed_rows(asks, ledger)
        sets = [row.copy() for row in self.sets]
        new = [row for row in drawn if row["issued"]]
        issued: list[BatchRow] = [*new, *sets]
        if suggester:
            suggest_by_model(issued, suggester.model)
        elif settings.suggestions and ledger.words():
            suggest_by_words(sets, ledger.words())
        people = takers(settings, ledger, tally, len(issued) if self.is_ahead else None)
        share_out(issued, people, settings.overlap, name, group=lambda row: str(row.get("arms") or row.get("part")))
        checks = check_rows(ledger, people, self.checks if issued else 0, name, suggester, new)
        sent = rows_to_send(ledger, issued)
        return BatchRows(drawn, sets, checks, len(sent), sent + rows_to_send(ledger, checks))

    def _first(self, size: int) -> "Order":
        """Keep the same share of each set and of each arm."""
        if size == len(self):
            return self
        for_words, room = dict[str, Sequence[Ask]](), size
        for word, asks in self.for_words.items():
            if room or not asks:  # a word that gets no room goes on waiting
                for_words[word] = asks[:room]
                room -= len(for_words[word])
        share = room / max(len(self) - len(self._word_asks), 1)
        sets = list[SetOrderRow]()
        for part in dict.fromkeys(row["part"] for row in self.sets):
            own = [row for row in self.sets if row["part"] == part]
            sets += own[: round(share * len(own)) if self.drawn else math.ceil(share * len(own))]
        drawn = {arm: one.first(round(share * len(one.table))) for arm, one in self.drawn.items()}
        return replace(self, sets=sets, drawn=drawn, checks=int(share * self.checks), for_words=for_words)
