"""An order is what a batch is to buy. It can be cut down to fit the budget, and turned into rows for annotators."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rayal.campaign import budget
from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, RoundRow, SetOrderRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.rounds.batch_files import rows_to_send
from rayal.campaign.rounds.claims import Ask, asks_of, claimed_rows
from rayal.campaign.rounds.suggestions import suggest_by_model, suggest_by_words
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.checks import check_rows
from rayal.campaign.team.shares import share_out, takers
from rayal.models.segmenter import Segmenter
from rayal.pipeline.selection import Selection

_TAIL_ROWS, _TAIL_SHARE = 10, 0.02
"""A budget counts as spent once it covers fewer than this many rows, and less than this share of it is left."""


class BatchRows(NamedTuple):
    """A batch's rows, as the log stores them and as they are sent."""

    drawn: list[RoundRow]
    sets: list[SetOrderRow]
    checks: list[BatchRow]
    issued: int
    """How many of the sent rows are not checks."""
    sent: list[BatchRow]

    @property
    def credited(self) -> int:
        """How often an arm drew a row that it need not pay for, because the campaign had already asked for it."""
        draws = sum(len(row["arms"]) for row in self.drawn)
        return draws - sum(row["issued"] for row in self.drawn)


@dataclass(frozen=True)
class Order:
    """What a batch is to buy, best first, and the model that makes its suggestions."""

    sets: Sequence[SetOrderRow]
    """Random rows for the seed, validation and test sets."""
    suggester: Segmenter | None
    drawn: Mapping[Arm, Selection] = field(default_factory=dict)
    checks: int = 0
    """The number of check items for each person."""
    is_ahead: bool = False
    """Whether earlier rows may still be out, so that someone who holds many gets no more."""
    for_words: Mapping[str, Sequence[Ask]] = field(default_factory=dict)
    """The rows that hold each word that the lead wants. They are the active arm's, and are the last to be cut."""

    def __len__(self) -> int:
        drawn_rows = sum(len(selection.table) for selection in self.drawn.values())
        return len(self.sets) + drawn_rows + len(self._word_asks)

    def within_budget(self, name: str, ledger: Ledger, settings: CampaignSettings, tally: Tally) -> "Order | None":
        """Return as much of the order as the budget covers, or None if the budget is spent."""
        without_model = replace(self, suggester=None)  # many sizes are tried, and suggestions change no price

        def rows_sent_at(size: int) -> list[BatchRow]:
            return without_model._cut_to(size).rows(name, ledger, settings, tally).sent

        size = budget.affordable(len(self), rows_sent_at, settings, tally)
        covers_few_rows = size < min(len(self), _TAIL_ROWS)
        if covers_few_rows and budget.left(settings, tally) < _TAIL_SHARE * settings.budget:
            return None
        order = self._cut_to(size)
        return order if len(order) else None

    def rows(self, name: str, ledger: Ledger, settings: CampaignSettings, tally: Tally) -> BatchRows:
        """Make the rows of the batch with this name: give them suggestions and annotators, and add the checks."""
        drawn = claimed_rows(self._asks_by_arm(), ledger)
        new_drawn = [row for row in drawn if row["issued"]]
        sets = [row.copy() for row in self.sets]
        issued: list[BatchRow] = [*new_drawn, *sets]

        suggester = self.suggester if settings.suggestions else None
        if suggester:
            suggest_by_model(issued, suggester.model)
        elif settings.suggestions and ledger.words():
            suggest_by_words(sets, ledger.words())

        people = takers(settings, ledger, tally, len(issued) if self.is_ahead else None)
        share_out(issued, people, settings.overlap, name, group=_purpose_of)
        checks = check_rows(ledger, people, self.checks if issued else 0, name, suggester, new_drawn)
        sent = rows_to_send(ledger, issued)
        return BatchRows(drawn, sets, checks, issued=len(sent), sent=sent + rows_to_send(ledger, checks))

    @property
    def _word_asks(self) -> list[Ask]:
        return [ask for asks in self.for_words.values() for ask in asks]

    def _asks_by_arm(self) -> dict[Arm, list[Ask]]:
        asks = {arm: asks_of(selection) for arm, selection in self.drawn.items()}
        if self.for_words:
            asks["active"] += self._word_asks
        return asks

    def _cut_to(self, size: int) -> "Order":
        """Return an order of about this size. The wanted words go first, and the rest all keep the same share."""
        if size == len(self):
            return self
        for_words = self._words_within(size)
        room = size - sum(map(len, for_words.values()))
        share = room / max(len(self) - len(self._word_asks), 1)
        drawn = {arm: selection.first(round(share * len(selection.table))) for arm, selection in self.drawn.items()}
        checks = int(share * self.checks)
        return replace(self, sets=self._share_of_sets(share), drawn=drawn, checks=checks, for_words=for_words)

    def _words_within(self, room: int) -> dict[str, Sequence[Ask]]:
        """Keep the words' rows while there is room. A word that gets none is left out, and so goes on waiting."""
        kept = {}
        for word, asks in self.for_words.items():
            if room or not asks:
                kept[word] = asks[:room]
                room -= len(kept[word])
        return kept

    def _share_of_sets(self, share: float) -> list[SetOrderRow]:
        """Keep this share of each set. A first batch rounds up, since no round can run while a set is empty."""
        kept = []
        for part in dict.fromkeys(row["part"] for row in self.sets):
            rows = [row for row in self.sets if row["part"] == part]
            count = round(share * len(rows)) if self.drawn else math.ceil(share * len(rows))
            kept += rows[:count]
        return kept


def _purpose_of(row: BatchRow) -> str:
    """Name the arms or the set that a row is for. Each of those is shared out evenly among the team."""
    return str(row.get("arms") or row.get("part"))
