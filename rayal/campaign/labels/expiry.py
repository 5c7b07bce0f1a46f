"""Old labels count for less, or not at all. Nothing is deleted: this only gives training weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rayal.campaign.labels.answer import Answer

LARGE_SHARE = 0.2
NOTICE_DAYS = 7
_LEAST_WEIGHT = 1e-4


def day_of(time: float) -> int:
    """Return the UTC day's number. Ages are whole days, so a round that is run again that day has the same weights."""
    return int(time // 86_400)


@dataclass(frozen=True)
class Expiry:
    """The ages at which a label expires, and at which its weight halves. 0 turns a limit off."""

    after_days: int = 0
    after_rounds: int = 0
    half_life_days: float = 0
    half_life_rounds: float = 0
    keep: int = 1

    def weights(self, answers: Sequence[Answer], time: float, rounds: int) -> list[float]:
        """Return each label's weight. The newest weighs 1, and an expired one 0. The newest `keep` never expire."""
        today = day_of(time)
        ages = [(max(today - day_of(answer.time), 0), rounds - answer.round) for answer in answers]
        newest_first = sorted(range(len(ages)), key=ages.__getitem__)
        spared = set(newest_first[: self.keep])
        halvings = [self._halvings(*age) for age in ages]
        fewest_halvings = min(halvings, default=0)
        weights = []
        for index, age in enumerate(ages):
            is_live = index in spared or not self._is_expired(*age)
            weight = max(0.5 ** (halvings[index] - fewest_halvings), _LEAST_WEIGHT)
            weights.append(weight if is_live else 0.0)
        return weights

    def warning(self, cohorts: Iterable[Sequence[int]], time: float, rounds: int) -> str | None:
        """Return a warning if a large share of the labels is about to expire, or has just done so.

        A cohort is a day, a round and the number of labels that came then.
        """
        live = going = 0
        for day, arrival_round, count in cohorts:
            days_old = day_of(time) - day
            rounds_old = rounds - arrival_round
            if self._is_expired(days_old - NOTICE_DAYS, rounds_old - 1):
                continue
            live += count
            if self._is_expired(days_old + NOTICE_DAYS, rounds_old + 1):
                going += count
        going = min(going, live - self.keep)
        if going <= LARGE_SHARE * live:
            return None
        return (
            f"Up to {going:,} of the {live:,} training labels expire within {NOTICE_DAYS} days or two rounds. "
            "Raise expire_after_days or expire_after_rounds to keep them, or set a half-life instead."
        )

    def _halvings(self, days: int, rounds: int) -> float:
        by_days = days / self.half_life_days if self.half_life_days else 0
        by_rounds = rounds / self.half_life_rounds if self.half_life_rounds else 0
        return by_days + by_rounds

    def _is_expired(self, days: int, rounds: int) -> bool:
        return 0 < self.after_days <= days or 0 < self.after_rounds <= rounds
