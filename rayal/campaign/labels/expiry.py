"""Old labels count for less, or not at all. Nothing is deleted: this only gives training weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rayal.campaign.labels.answer import Answer

LARGE_SHARE = 0.2
NOTICE_DAYS = 7
_LEAST_WEIGHT = 1e-4


def day_of(time: float) -> int:
    """Ages count whole UTC days, so a round that is run again the same day has the same weights."""
    return int(time // 86_400)


@dataclass(frozen=True)
class Expiry:
    """0 turns a limit off."""

    after_days: int = 0
    after_rounds: int = 0
    half_life_days: float = 0
    half_life_rounds: float = 0
    keep: int = 1

    def weights(self, answers: Sequence[Answer], time: float, rounds: int) -> list[float]:
        """The newest label weighs 1, and an expired one 0. The newest `keep` never expire."""
        ages = [(max(day_of(time) - day_of(answer.time), 0), rounds - answer.round) for answer in answers]
        lives = (self.half_life_days, self.half_life_rounds)
        halvings = [sum(part / life for part, life in zip(age, lives, strict=True) if life) for age in ages]
        spared = set(sorted(range(len(ages)), key=ages.__getitem__)[: self.keep])
        least = min(halvings, default=0)
        return [
            max(0.5 ** (halved - least), _LEAST_WEIGHT) if index in spared or not self._is_expired(*age) else 0.0
            for index, (age, halved) in enumerate(zip(ages, halvings, strict=True))
        ]

    def warning(self, cohorts: Iterable[Sequence[int]], time: float, rounds: int) -> str | None:
        """Notice of a large share about to go. A cohort is a day, a round and a number of labels."""
        live = going = 0
        for day, arrived, count in cohorts:
            days, age = day_of(time) - day, rounds - arrived
            if not self._is_expired(days - NOTICE_DAYS, age - 1):
                live += count
                going += count * self._is_expired(days + NOTICE_DAYS, age + 1)
        going = min(going, live - self.keep)
        if going <= LARGE_SHARE * live:
            return None
        return (
            f"Up to {going:,} of the {live:,} training labels expire within {NOTICE_DAYS} days or two rounds. "
            "Raise expire_after_days or expire_after_rounds to keep them, or set a half-life instead."
        )

    def _is_expired(self, days: int, rounds: int) -> bool:
        return 0 < self.after_days <= days or 0 < self.after_rounds <= rounds
